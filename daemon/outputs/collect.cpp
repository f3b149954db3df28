#include "daemon/outputs/collect.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "daemon/outputs/output_masking.hpp"
#include "daemon/protocol/operations.hpp"
#include "envmgr/cache/cache.hpp"
#include "envmgr/cache/inspection.hpp"
#include "results/extract/text_marks.hpp"
#include "results/formats/extract_from_files.hpp"
#include "results/formats/readings.hpp"
#include "results/formats/result_file.hpp"
#include "results/identity/namesakes.hpp"
#include "runners/step.hpp"

namespace sweepd {
namespace {

/// The daemon commits each batch on its only thread.
constexpr std::size_t kBatchSize = 2000;

Strings files_in(const Path& output) {
  Strings files;
  walk_tree(output, [&](const std::string& path, const struct stat& status) {
    if (!S_ISDIR(status.st_mode)) files.push_back(path);
    return true;
  });
  std::sort(files.begin(), files.end(), natural_less);
  return files;
}

/// A harness may give its results in several ways at once. The first of these to give a format stands.
enum class Channel { kFile, kLog, kPrinted };

std::vector<std::pair<Channel, std::string>> result_files_in(const CollectRequest& request,
                                                             const Strings& all) {
  std::vector<std::pair<Channel, std::string>> files;
  for (const std::string& path : all) {
    if (!request.move_from.empty() || (path != kPrintedFile && is_wanted_result(request.patterns, path))) {
      files.emplace_back(original_of_twin(path).empty() ? Channel::kFile : Channel::kLog, path);
    } else if (request.patterns.empty() && is_log_with_results(request.output / path)) {
      files.emplace_back(path == kPrintedFile ? Channel::kPrinted : Channel::kLog, path);
    }
  }
  std::stable_sort(files.begin(), files.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  return files;
}

/// A file's measurements, held as the lines that will carry them until the file has proved sound.
class HeldMeasurements {
 public:
  void add(Measurement measurement) {
    batch_.push_back(std::move(measurement));
    if (batch_.size() == kBatchSize) close_batch();
  }
  void send() {
    close_batch();
    for (const std::string& line : lines_) send_to_daemon(line);
  }

 private:
  void close_batch() {
    if (!batch_.empty()) lines_.push_back(encode_part(pack_measurements(batch_)));
    batch_.clear();
  }

  std::vector<Measurement> batch_;
  Strings lines_;
};

class OutputReader {
 public:
  /// `earlier` is from a first reading of the same files.
  OutputReader(const CollectRequest& request, const OutputMasker& masker, const Namesakes* earlier)
      : request_(request), masker_(masker), earlier_(earlier) {}

  CollectReply run() {
    for (; file_ < files_.size(); ++file_) read(files_[file_].first, files_[file_].second);
    for (const ExtractRule& rule : request_.extraction.rules) extract(rule);
    send_pass_rates();
    for (const std::string& pattern : request_.patterns) {
      const auto matches = [&](const std::string& path) { return matches_pattern(pattern, path); };
      if (std::none_of(accounted_for_.begin(), accounted_for_.end(), matches)) {
        problems_.push_back(formatted("no file in SWEEP_OUTPUT that matches '{}' holds results", pattern));
      }
    }
    CollectReply reply{.problem = join_some(problems_, 2),
                       .cause = cause_,
                       .warnings = {all_.doubts.begin(), all_.doubts.end()},
                       .has_settings = has_settings_,
                       .has_results = has_results_};
    if (const std::string warning = namesakes.warning(); !warning.empty()) reply.warnings.push_back(warning);
    if (!unknown_.empty())
      reply.warnings.push_back("kept, but not in a format that sweepd reads: " + join_some(unknown_, 5));
    if (all_.flagged_count > 0) {
      const std::size_t unnamed = all_.flagged_count - all_.flagged.size();
      reply.warnings.push_back(formatted("dropped {}: {}{}", count_of(all_.flagged_count, "bad value"),
                                         join(all_.flagged, ", "),
                                         unnamed == 0 ? "" : formatted(" and {} more", unnamed)));
    }
    return reply;
  }

  Namesakes namesakes;

 private:
  Readings readings_into(HeldMeasurements& held) {
    const auto note = [this](const Measurement& measurement, bool is_sound) {
      // One file in sweepd's own format has only repeats, and may have millions.
      if (files_.size() > 1 || measurement.record != 0) namesakes.note(measurement, file_, is_sound);
    };
    return {.rules = request_.metrics,
            .sink =
                [this, note, &held](Measurement measurement) {
                  note(measurement, true);
                  has_settings_ |= !measurement.settings.empty();
                  if (earlier_ == nullptr || !earlier_->is_spoilt(measurement))
                    return held.add(std::move(measurement));
                  all_.flag(measurement.benchmark + " " + measurement.metric,
                            "a record of the same name failed");
                },
            .on_dropped = [note](const Measurement& measurement) { note(measurement, false); }};
  }

  void extract(const ExtractRule& rule) {
    std::vector<Path> files;
    for (const std::string& path : all_files_) {
      if (!matches_pattern(rule.file, path) || !masker_.is_read_by_rule(path)) continue;
      files.push_back(request_.output / path);
      accounted_for_.push_back(path);
      std::erase(unknown_, one_line(path));
    }
    NamedText records{kExtractedFile};
    std::string problem = extract_from_files(
        rule, request_.extraction.job, request_.output, files,
        [&](const Json& record) { records.text += dump_json(record) + "\n"; }, masker_.for_messages());
    HeldMeasurements held;
    Readings readings = readings_into(held);
    try {
      masker_.mask_results(records);
      if (problem.empty()) readings = read_result_text(records.name, records.text, readings).readings;
    } catch (const Error& error) {
      problem = formatted("extract: {}: {}", one_line(rule.file), error.what());
    }
    if (!problem.empty())
      return problems_.push_back(replace_all(problem, request_.output.string() + "/", ""));
    has_results_ = true;
    take_notes(readings);
    held.send();
  }

  void read(Channel channel, const std::string& path) {
    if (channel == Channel::kLog && is_listed(accounted_for_, original_of_twin(path)))
      return accounted_for_.push_back(path);
    const Path file = request_.output / path;
    HeldMeasurements held;
    ResultFile parsed;
    try {
      Readings settings = readings_into(held);
      for (const auto& [format, first] : formats_) {
        if (first < channel) settings.known_formats.insert(format);
      }
      NamedText content{path, decode_text(read_file(file, kMaxResultFileSize))};
      if (masker_.is_read_by_rule(path)) masker_.mask_results(content);
      parsed = read_result_text(content.name, content.text, std::move(settings));
    } catch (const Error& error) {
      cause_ = one_line(replace_all(error.what(), file.string() + ": ", ""));
      problems_.push_back(
          one_line((channel == Channel::kPrinted ? "the job's output" : path) + ": " + cause_));
      return accounted_for_.push_back(path);
    }
    formats_.emplace(parsed.format, channel);
    if (parsed.format.empty() && channel == Channel::kFile && !path.ends_with(".xml"))
      unknown_.push_back(one_line(path));
    const Readings& readings = parsed.readings;
    if (readings.count + readings.flagged_count + readings.tests.size() == 0) return;
    accounted_for_.push_back(path);
    has_results_ = true;
    take_notes(readings);
    held.send();
  }

  void send_pass_rates() {
    HeldMeasurements held;
    Readings readings = readings_into(held);
    readings.tests = std::exchange(all_.tests, {});
    readings.add_pass_rates();
    take_notes(readings);
    held.send();
  }

  void take_notes(const Readings& readings) {
    append(all_.flagged, readings.flagged);
    all_.flagged.resize(std::min(all_.flagged.size(), kMostFlaggedNames));
    all_.flagged_count += readings.flagged_count;
    all_.doubts.insert(readings.doubts.begin(), readings.doubts.end());
    for (const auto& [suite, tally] : readings.tests) all_.tests[suite].add(tally);
  }

  const CollectRequest& request_;
  const OutputMasker& masker_;
  const Namesakes* earlier_;
  Strings all_files_ = files_in(request_.output);
  std::vector<std::pair<Channel, std::string>> files_ = result_files_in(request_, all_files_);
  std::map<std::string, Channel> formats_;
  std::size_t file_ = 0;
  Readings all_;           ///< Without the measurements.
  Strings accounted_for_;  ///< They hold results, or are reported as broken.
  Strings problems_;
  std::string cause_;
  Strings unknown_;
  bool has_results_ = false;
  bool has_settings_ = false;
};

CollectReply read_output(const CollectRequest& request, const OutputMasker& masker) {
  OutputReader first(request, masker, nullptr);
  CollectReply reply = first.run();
  if (!first.namesakes.is_any_spoilt()) return reply;
  send_to_daemon(encode_part(nullptr));
  return OutputReader(request, masker, &first.namesakes).run();
}

CollectReply mask_and_read_output(const CollectRequest& request) {
  const OutputMasker masker(request);
  masker.mask_files(false);
  CollectReply reply = request.only_masks ? CollectReply() : read_output(request, masker);
  if (!request.extraction.rules.empty()) masker.mask_files(true);
  reply.is_output_masked = true;
  return reply;
}

void check_environment(const CollectRequest& request, CollectReply& reply) {
  const Inspection inspection = inspect_item(Cache(request.cache), request.environment_key, request.since_ns,
                                             std::nullopt, request.is_environment_in_use);
  reply.environment_damaged = !inspection.item;
  if (inspection.finding.empty()) return;
  reply.environment_has_litter = request.is_environment_in_use;
  if (request.is_environment_in_use)
    return reply.warnings.push_back(
        formatted("this task or another modified the environment ({}); that is undone once no node uses it",
                  inspection.finding));
  reply.warnings.push_back(formatted("the task modified its environment ({}); it is {} before its next use",
                                     inspection.finding, inspection.item ? "restored" : "rebuilt"));
}

}  // namespace

CollectReply collect(const CollectRequest& request) {
  if (is_present(request.move_from)) {
    make_directories(request.output.parent_path(), 0700);
    std::filesystem::rename(request.move_from, request.output);
    sync_tree(request.output);
  }
  CollectReply reply = request.output.empty() ? CollectReply() : mask_and_read_output(request);
  try {
    if (!request.environment_key.empty()) check_environment(request, reply);
    if (!request.temp.empty()) remove_tree(request.temp);
    if (!request.temp.empty()) remove_tree(exported_secrets_file(request.temp));
    if (!request.spent_caches.empty()) remove_tree(request.spent_caches);
  } catch (const std::exception& error) {
    // The results are sound whatever became of the clean-up.
    reply.warnings.emplace_back(error.what());
    reply.environment_damaged = true;
  }
  return reply;
}

}  // namespace sweepd
