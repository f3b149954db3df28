#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/worker/operations.hpp"
#include "envmgr/inspection.hpp"
#include "results/result_file.hpp"

namespace sweepd {
namespace {

using Send = std::function<void(const std::vector<Measurement>&)>;

/// The daemon commits each batch on its only thread.
constexpr std::size_t kBatchSize = 2000;

Strings result_files_in(const CollectRequest& request) {
  Strings files;
  walk_tree(request.output, [&](const std::string& path, const struct stat& status) {
    if (!S_ISDIR(status.st_mode) && is_wanted_result(request.patterns, path)) files.push_back(path);
    return true;
  });
  std::sort(files.begin(), files.end(), natural_less);
  return files;
}

class OutputReader {
 public:
  OutputReader(const CollectRequest& request, const Send& send) : request_(request), send_(send) {}

  CollectReply run() {
    for (const std::string& path : result_files_in(request_)) read(path);
    if (!batch_.empty()) send_(batch_);
    for (const std::string& pattern : request_.patterns) {
      const auto matches = [&](const std::string& path) { return matches_pattern(pattern, path); };
      if (std::none_of(accounted_for_.begin(), accounted_for_.end(), matches)) {
        problems_.push_back(formatted("no file in SWEEP_OUTPUT that matches '{}' holds results", pattern));
      }
    }
    CollectReply reply{.problem = join_some(problems_, 2), .warnings = {doubts_.begin(), doubts_.end()}};
    if (!unknown_.empty())
      reply.warnings.push_back("kept, but not in a format that sweepd reads: " + join_some(unknown_, 5));
    if (!flagged_.empty())
      reply.warnings.push_back(
          formatted("dropped {}: {}", count_of(flagged_.size(), "bad value"), join_some(flagged_, 20)));
    return reply;
  }

 private:
  void read(const std::string& path) {
    const Path file = request_.output / path;
    ResultFile parsed;
    try {
      parsed = parse_result_file(path, read_file(file, kMaxResultFileSize));
    } catch (const Error& error) {
      problems_.push_back(one_line(path + ": " + replace_all(error.what(), file.string() + ": ", "")));
      return accounted_for_.push_back(path);
    }
    if (parsed.format.empty()) return unknown_.push_back(one_line(path));
    append(flagged_, parsed.readings.flagged);
    doubts_.merge(parsed.readings.doubts);
    if (!parsed.readings.measurements.empty() || !parsed.readings.flagged.empty())
      accounted_for_.push_back(path);
    for (Measurement& measurement : parsed.readings.measurements) {
      batch_.push_back(std::move(measurement));
      if (batch_.size() == kBatchSize) send_(std::exchange(batch_, {}));
    }
  }

  const CollectRequest& request_;
  const Send& send_;
  std::vector<Measurement> batch_;
  Strings accounted_for_;  ///< They hold results, or are reported as broken.
  Strings problems_;
  Strings unknown_;
  Strings flagged_;
  std::set<std::string> doubts_;
};

void check_environment(const CollectRequest& request, CollectReply& reply) {
  const Inspection inspection = inspect_item(Cache(request.cache), request.environment_key, request.since_ns);
  reply.environment_damaged = !inspection.item;
  if (inspection.finding.empty()) return;
  reply.warnings.push_back(formatted("the task modified its environment ({}); it is {} before its next use",
                                     inspection.finding, inspection.item ? "restored" : "rebuilt"));
}

}  // namespace

bool is_wanted_result(const Strings& patterns, const std::string& relative_path) {
  if (patterns.empty()) return is_result_file_name(relative_path);
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) { return matches_pattern(pattern, relative_path); });
}

CollectReply collect(const CollectRequest& request, const Send& send) {
  CollectReply reply = request.output.empty() ? CollectReply() : OutputReader(request, send).run();
  try {
    if (!request.environment_key.empty()) check_environment(request, reply);
    remove_tree(request.temp);
  } catch (const std::exception& error) {
    // The results are sound whatever became of the clean-up.
    reply.warnings.emplace_back(error.what());
    reply.environment_damaged = true;
  }
  return reply;
}

}  // namespace sweepd
