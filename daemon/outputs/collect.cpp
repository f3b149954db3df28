#include "daemon/outputs/collect.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "daemon/outputs/collect_answers.hpp"
#include "daemon/outputs/output_masking.hpp"
#include "daemon/protocol/operations.hpp"
#include "envmgr/cache/cache.hpp"
#include "envmgr/cache/inspection.hpp"
#include "results/extract/text_marks.hpp"
#include "results/formats/evaluations.hpp"
#include "results/formats/extract_from_files.hpp"
#include "results/formats/readings.hpp"
#include "results/formats/result_file.hpp"
#include "runners/step.hpp"
#include "sweeps/spec/harnesses.hpp"

namespace sweepd {
namespace {

/// The daemon commits each batch on its only thread.
constexpr std::size_t kBatchSize = 2000;

/// Taking back more would hold up that thread.
constexpr std::size_t kMostBatchesAhead = 50;

/// Sends the daemon each file's measurements, which are held as lines until the file has proved sound. Those
/// of the first file go ahead, so that storing overlaps with reading, since starting again takes them back.
class DaemonSink : public LaunchSink {
 public:
  void add(Measurement measurement) override {
    has_figures = true;
    batch_.push_back(std::move(measurement));
    if (batch_.size() < kBatchSize) return;
    close_batch();
    if (!has_sound_file_ && sent_ < kMostBatchesAhead) send_lines();
  }

  void end_file(const std::string& /*path*/, bool is_sound) override {
    close_batch();
    if (is_sound) {
      send_lines();
      has_sound_file_ = sent_ > 0;
    } else if (!has_sound_file_ && sent_ > 0) {
      start_again();
    }
    lines_.clear();
  }

  void start_again() override {
    send_to_daemon(encode_part(nullptr));
    sent_ = 0;
    has_sound_file_ = false;
  }

  bool has_figures = false;

 private:
  void close_batch() {
    if (!batch_.empty()) lines_.push_back(encode_part(pack_measurements(batch_)));
    batch_.clear();
  }

  void send_lines() {
    sent_ += lines_.size();
    for (const std::string& line : std::exchange(lines_, {})) send_to_daemon(line);
  }

  std::vector<Measurement> batch_;
  Strings lines_;
  std::size_t sent_ = 0;
  bool has_sound_file_ = false;
};

/// Its files are none of the task's outputs, so this removes them.
std::string take_harness_problem(const Path& output) {
  std::string problem;
  for (const Path& file : {output / kExpectedHarnessFile, output / kHarnessProblemFile}) {
    if (!is_present(file)) continue;
    problem = one_line(trim(read_file(file, 64 * kKiB)), 500);
    remove_tree(file);
  }
  return problem;
}

class OutputReader {
 public:
  OutputReader(const CollectRequest& request, const OutputMasker& masker)
      : request_(request), masker_(masker) {}

  CollectReply run() {
    std::vector<LaunchFile> files = result_files();
    const std::size_t first_rule = files.size();
    for (const ExtractRule& rule : request_.extraction.rules)
      files.push_back({rule.file, Channel::kFile, [this, &rule] { return extract(rule); }});
    DaemonSink sink;
    LaunchReading reading = read_launch(files, request_.rules, sink);

    CollectReply reply{.warnings = reading.doubts, .has_settings = reading.has_settings};
    bool has_figures = false;
    for (std::size_t at = 0; at < files.size(); ++at) {
      const FileOutcome& file = reading.files[at];
      reply.has_results |= file.has_results || has_only_scores(file.format);
      has_figures |= file.has_results && !has_only_scores(file.format);
      if (may_have_answers(file.format)) score_files_.insert(file.path);
      if (at < first_rule) {
        take_outcome(file, reply, reading.left_out);
      } else if (!file.problem.empty()) {
        const std::string of_rule =
            file.problem.starts_with("extract: ") ? "" : formatted("extract: {}: ", one_line(file.path));
        problems_.push_back(of_rule + replace_all(file.problem, request_.output.string() + "/", ""));
      }
    }
    for (const std::string& pattern : request_.patterns) {
      const auto matches = [&](const std::string& path) { return matches_pattern(pattern, path); };
      if (std::ranges::none_of(accounted_for_, matches))
        problems_.push_back(formatted("no file in SWEEP_OUTPUT that matches '{}' holds results", pattern));
    }
    reply.has_only_scores = reply.has_results && !has_figures;
    if (request_.harnesses && !sink.has_figures && !reply.has_only_scores && problems_.empty())
      blame_harness(reply, reading);
    reply.problem = join_some(problems_, 2);
    if (!unknown_.empty())
      reply.warnings.push_back("kept, but not in a format that sweepd reads: " + join_some(unknown_, 5));
    if (reading.left_out.dropped() > 0) reply.warnings.push_back(reading.left_out.warning());
    reply.left_out = reading.left_out.entries();
    return reply;
  }

  /// After run(). lm-eval's files count even where the job's `results` leave them out.
  [[nodiscard]] Strings score_files() const {
    Strings files = all_files_;
    std::erase_if(files, [&](const std::string& path) {
      const bool is_passed_over = !is_wanted_result(request_.patterns, path) && is_named_by_lm_eval(path);
      return !score_files_.contains(path) && !is_passed_over;
    });
    return files;
  }

 private:
  [[nodiscard]] std::vector<LaunchFile> result_files() const {
    std::vector<LaunchFile> files;
    for (const std::string& path : all_files_) {
      const auto load = [this, path] {
        NamedText content{path, decode_text(read_file(request_.output / path, kMaxResultFileSize))};
        if (masker_.is_read_by_rule(path)) masker_.mask_results(content);
        return content;
      };
      if (!request_.move_from.empty() ||
          (path != kPrintedFile && is_wanted_result(request_.patterns, path))) {
        files.push_back({path, Channel::kFile, load});
      } else if (request_.patterns.empty() && is_log_with_results(request_.output / path)) {
        files.push_back({path, channel_of_log(path), load});
      }
    }
    return files;
  }

  /// What the rule finds, as a file in sweepd's own format.
  NamedText extract(const ExtractRule& rule) {
    std::vector<Path> files;
    for (const std::string& path : all_files_) {
      if (!matches_pattern(rule.file, path) || !masker_.is_read_by_rule(path)) continue;
      files.push_back(request_.output / path);
      accounted_for_.insert(path);
    }
    NamedText records{kExtractedFile};
    const std::string problem = extract_from_files(
        rule, request_.extraction, request_.output, files,
        [&](const Json& record) { records.text += dump_json(record) + "\n"; }, masker_.for_messages());
    if (!problem.empty()) throw Error(Fault::kInput, problem);
    masker_.mask_results(records);
    return records;
  }

  /// The wall time of a harness is no stand-in for its figures.
  void blame_harness(const CollectReply& reply, const LaunchReading& reading) {
    if (!harness_problem_.empty()) {
      problems_.push_back(harness_problem_);
    } else if (reading.left_out.dropped() > 0) {
      problems_.push_back("the harness gave no figures: " + reading.left_out.warning(3));
    } else if (reply.has_results) {
      problems_.emplace_back("the harness ran no benchmark; check the command's filter");
    }
  }

  void take_outcome(const FileOutcome& file, CollectReply& reply, LeftOutList& left_out) {
    if (!file.problem.empty()) {
      reply.cause = one_line(replace_all(file.problem, (request_.output / file.path).string() + ": ", ""));
      problems_.push_back(one_line((file.channel == Channel::kPrinted ? "the job's output" : file.path) +
                                   ": " + reply.cause));
    }
    if (file.is_unknown() && !accounted_for_.contains(file.path)) {
      unknown_.push_back(one_line(file.path));
      left_out.add({.reason = kUnknownFormat, .file = file.path});
    }
    if (file.has_results || has_only_scores(file.format) || file.is_side_file || !file.problem.empty())
      accounted_for_.insert(file.path);
  }

  const CollectRequest& request_;
  const OutputMasker& masker_;
  std::string harness_problem_ = take_harness_problem(request_.output);
  Strings all_files_ = files_in(request_.output);
  std::set<std::string> accounted_for_;  ///< They hold results or belong to some, or are reported as broken.
  std::set<std::string> score_files_;
  Strings problems_;
  Strings unknown_;
};

CollectReply mask_and_read_files(const CollectRequest& request) {
  const OutputMasker masker(request);
  CollectReply reply;
  Strings score_files;
  if (!request.output.empty()) {
    masker.mask_files(false);
    if (!request.only_masks) {
      OutputReader reader(request, masker);
      reply = reader.run();
      score_files = reader.score_files();
    }
    if (!request.extraction.rules.empty()) masker.mask_files(true);
    reply.is_output_masked = true;
  }
  collect_answers(request, score_files, masker.for_answers(), reply);
  return reply;
}

void take_draw(const CollectRequest& request, const Strings& added, CollectReply& reply) {
  if (!request.draw) return;
  const Strings files =
      passing_files(*request.draw, Cache(request.cache).folder(request.environment_key), added);
  if (request.draw->ledger.empty()) {
    reply.has_lasting_draw = !files.empty();
  } else {
    note_draw(*request.draw, files, reply.has_results || request.has_measured);
  }
}

void check_environment(const CollectRequest& request, CollectReply& reply) {
  const Inspection inspection = inspect_item(Cache(request.cache), request.environment_key, request.since_ns,
                                             std::nullopt, request.is_environment_in_use,
                                             [&](const Strings& added) { take_draw(request, added, reply); });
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
  CollectReply reply = request.output.empty() && request.answers.folder.empty()
                           ? CollectReply()
                           : mask_and_read_files(request);
  try {
    if (request.environment_key.empty()) {
      take_draw(request, {}, reply);
    } else {
      check_environment(request, reply);
    }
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
