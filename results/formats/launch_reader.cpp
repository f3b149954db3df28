#include "results/formats/launch_reader.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/formats/side_files.hpp"
#include "results/identity/namesakes.hpp"

namespace sweepd {
namespace {

/// A printed table may not name its benchmark, and a folder's name has only the start of one, without its
/// signs.
bool may_name_the_same(const std::string& given, const std::string& printed) {
  const auto is_placeholder = [](const std::string& name) {
    return name.starts_with("nccl") || name == "mlperf";
  };
  return is_placeholder(given) || is_placeholder(printed) ||
         join(words_of_name(printed), "").starts_with(join(words_of_name(given), ""));
}

/// The figures that earlier channels gave.
class GivenFigures {
 public:
  void add(const Measurement& m) {
    figures_.emplace(std::pair(m.variant, m.metric), std::pair(m.benchmark, m.value));
  }

  [[nodiscard]] bool has(const Measurement& m) const {
    constexpr double kRounding = 0.01;
    const auto [first, end] = figures_.equal_range({m.variant, m.metric});
    return std::any_of(first, end, [&](const auto& entry) {
      const auto& [benchmark, value] = entry.second;
      return benchmark == m.benchmark || (std::abs(value - m.value) <= kRounding * std::abs(m.value) &&
                                          may_name_the_same(benchmark, m.benchmark));
    });
  }

  void take(GivenFigures& others) { figures_.merge(others.figures_); }

 private:
  /// A benchmark and its value, by variant and metric.
  std::multimap<std::pair<std::string, std::string>, std::pair<std::string, double>> figures_;
};

/// One reading of all files. Only after a first is it known which records are namesakes.
class LaunchPass {
 public:
  LaunchPass(const std::vector<LaunchFile>& files, const SeriesRules& rules, LaunchSink& sink,
             const Namesakes* known)
      : files_(files), rules_(rules), sink_(sink), known_(known) {}

  LaunchReading run() {
    Strings paths;
    for (const LaunchFile& file : files_) {
      paths.push_back(file.path);
      reading_.files.push_back({file.path, file.channel});
      last_channel_ = std::max(last_channel_, file.channel);
    }
    side_files_ = side_files_among(paths);
    for (const Channel channel : {Channel::kFile, Channel::kLog, Channel::kPrinted}) {
      for (file_ = 0; file_ < files_.size(); ++file_) {
        if (files_[file_].channel == channel) read_file(reading_.files[file_]);
      }
      earlier_.take(of_channel_);
      earlier_formats_ = formats_;
    }
    // They count as a file after the last.
    paths.emplace_back("reports");
    add_pass_rates();
    reading_.doubts.assign(doubts_.begin(), doubts_.end());
    needs_another = known_ == nullptr && namesakes.settle(paths, rules_.settings);
    return std::move(reading_);
  }

  Namesakes namesakes;
  bool needs_another = false;

 private:
  void label(Measurement& measurement, bool is_sound) {
    if (known_ != nullptr) {
      const std::string own = known_->label(measurement, file_);
      if (!own.empty()) measurement.variant += (measurement.variant.empty() ? "" : " ") + own;
    } else if (files_.size() > 1 || measurement.record != 0) {
      // One file in sweepd's own format has only repeats, and may have millions.
      namesakes.note(measurement, file_, is_sound);
    }
  }

  void take(Measurement measurement, Channel channel) {
    if (channel != Channel::kFile && earlier_.has(measurement))
      return unused_.add(
          {measurement.benchmark, measurement.variant, measurement.metric, "a file has it too", false});
    has_news_ = true;
    if (channel < last_channel_) of_file_.add(measurement);
    const bool is_spoilt = known_ != nullptr && known_->is_spoilt(measurement, file_);
    label(measurement, true);
    if (is_spoilt)
      return unused_.add(
          {measurement.benchmark, measurement.variant, measurement.metric, "one of its repeats failed"});
    reading_.has_settings |= !measurement.settings.empty();
    sink_.add(std::move(measurement));
  }

  Readings new_readings(Channel channel) {
    unused_ = {};
    of_file_ = {};
    has_news_ = false;
    return {.rules = rules_,
            .sink = [this, channel](Measurement measurement) { take(std::move(measurement), channel); },
            .on_dropped =
                [this, channel](Measurement& measurement) {
                  if (channel == Channel::kFile) label(measurement, false);
                }};
  }

  /// One that cannot even be loaded is no fault either.
  [[nodiscard]] bool is_side_file(const LaunchFile& file) const try {
    if (!side_files_.contains(file.path)) return false;
    const NamedText content = file.load();
    return !side_files_.at(file.path).is_belied_by(content.name, content.text);
  } catch (const Error&) {
    return true;
  }

  void read_file(FileOutcome& outcome) {
    outcome.is_side_file = is_side_file(files_[file_]);
    if (outcome.is_side_file)
      return reading_.left_out.add(
          {.reason = side_files_.at(outcome.path).reason, .is_fault = false, .file = outcome.path});
    ResultFile parsed;
    try {
      const NamedText content = files_[file_].load();
      parsed = read_result_text(content.name, content.text, new_readings(outcome.channel));
    } catch (const Error& error) {
      outcome.problem = error.what();
      return sink_.end_file(outcome.path, false);
    }
    const Readings& readings = parsed.readings;
    outcome.format = parsed.format;
    outcome.has_results = readings.count + readings.left_out.dropped() + readings.tests.size() > 0;
    formats_.insert(parsed.format);
    if (is_also_printed(parsed.format)) of_channel_.take(of_file_);
    reading_.left_out.add_all(unused_, outcome.path);
    // What is wrong with a mere copy has been said of its original.
    if (has_news_ || !earlier_formats_.contains(parsed.format)) take_notes(readings, outcome.path);
    sink_.end_file(outcome.path, true);
  }

  void add_pass_rates() {
    Readings readings = new_readings(Channel::kFile);
    readings.tests = std::move(tests_);
    readings.add_pass_rates();
    take_notes(readings, "");
    sink_.end_file("", true);
  }

  void take_notes(const Readings& readings, const std::string& path) {
    reading_.left_out.add_all(readings.left_out, path);
    doubts_.insert(readings.doubts.begin(), readings.doubts.end());
    for (const auto& [suite, tally] : readings.tests) tests_[suite].add(tally);
  }

  const std::vector<LaunchFile>& files_;
  const SeriesRules& rules_;
  LaunchSink& sink_;
  const Namesakes* known_;
  LaunchReading reading_;
  std::map<std::string, SideFile> side_files_;
  std::set<std::string> doubts_;
  std::map<std::string, TestTally> tests_;

  Channel last_channel_ = Channel::kFile;
  GivenFigures earlier_;
  GivenFigures of_channel_;
  std::set<std::string> formats_;
  std::set<std::string> earlier_formats_;

  // Of the file that is being read.
  std::size_t file_ = 0;
  GivenFigures of_file_;
  LeftOutList unused_;
  bool has_news_ = false;
};

}  // namespace

LaunchReading read_launch(const std::vector<LaunchFile>& files, const SeriesRules& rules, LaunchSink& sink) {
  LaunchPass first(files, rules, sink, nullptr);
  LaunchReading reading = first.run();
  if (!first.needs_another) return reading;
  sink.start_again();
  reading = LaunchPass(files, rules, sink, &first.namesakes).run();
  if (const std::string warning = first.namesakes.warning(); !warning.empty())
    reading.doubts.push_back(warning);
  return reading;
}

}  // namespace sweepd
