#include "daemon/outputs/read_files.hpp"

#include <unistd.h>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "base/units.hpp"
#include "results/formats/launch_reader.hpp"
#include "results/formats/other_numbers.hpp"
#include "results/identity/varied_settings.hpp"

namespace sweepd {
namespace {

struct ReadSeries : MeasurementView {
  std::string file;
  StringMap settings;  ///< All that its record has. Those that tell series apart are in its variant too.
  StringMap work;
  SWEEPD_FIELDS_AFTER(MeasurementView, file, settings, work);
};

struct ReadFile {
  std::string file;
  Text format;
  std::map<std::string, std::size_t> other_numbers;
  SWEEPD_FIELDS(file, format, other_numbers);
};

struct FilesView {
  std::vector<ReadSeries> series;
  std::vector<LeftOut> left_out;
  std::vector<ReadFile> files;
  Strings warnings;
  SWEEPD_FIELDS(series, left_out, files, warnings);
};

class KeepingSink : public LaunchSink {
 public:
  void add(Measurement measurement) override { measurements.push_back(std::move(measurement)); }

  void end_file(const std::string& path, bool is_sound) override {
    if (!is_sound) measurements.resize(files.size());
    files.resize(measurements.size(), path);
  }

  void start_again() override {
    measurements.clear();
    files.clear();
  }

  std::vector<Measurement> measurements;
  Strings files;  ///< For each.
};

LaunchFile launch_file(const Path& path, const Path& within) {
  const auto load = [path, within] {
    const Path name =
        name_for_reading(std::filesystem::absolute(path).lexically_normal(),
                         within.empty() ? within : std::filesystem::absolute(within).lexically_normal());
    return NamedText{name, decode_text(read_file(path, kMaxResultFileSize))};
  };
  return {path, is_log_with_results(path) ? channel_of_log(path) : Channel::kFile, load};
}

std::vector<LaunchFile> launch_files(const Strings& paths) {
  std::vector<LaunchFile> files;
  std::set<Path> seen;
  const auto add = [&](const Path& path, const Path& within) {
    if (seen.insert(std::filesystem::weakly_canonical(path)).second)
      files.push_back(launch_file(path, within));
  };
  for (const Path path : paths) {
    if (access(path.c_str(), R_OK) != 0) reject({path}, "cannot be read: {}", errno_text(errno));
    if (!is_folder(path)) {
      add(path, {});
      continue;
    }
    for (const std::string& name : files_in(path)) {
      if (is_result_file_name(name) || is_log_with_results(path / name)) add(path / name, path);
    }
  }
  if (files.empty())
    fail(Fault::kInput, "there is no .json, .jsonl, .csv or .xml file there, and no log with results");
  return files;
}

VariedSettings varied_among(const std::vector<Measurement>& measurements) {
  std::map<std::string, std::set<std::string>> scopes;
  for (const Measurement& m : measurements) scopes[m.key().text()].insert(m.settings);
  VariedSettings varied;
  for (const auto& [scope, settings] : scopes) {
    if (settings.size() < 2) continue;
    for (const auto& [key, found] : telling_keys({settings.begin(), settings.end()}))
      varied.add(scope, key, found, 1);
  }
  return varied;
}

std::vector<ReadSeries> series_in(const KeepingSink& sink) {
  const VariedSettings varied = varied_among(sink.measurements);
  std::vector<ReadSeries> rows;
  for (std::size_t at = 0; at < sink.measurements.size(); ++at) {
    const Measurement& m = sink.measurements[at];
    const MeasurementView view{
        PlannedView(), m.benchmark, varied.name(m.key(), m.settings), m.metric, m.value,
        m.unit,        m.better,    knowledge_of(m.better),           m.main};
    StoredSettings stored(m.settings);
    stored.facts.erase(kStatedUnit);
    rows.push_back({view, sink.files[at], stored.settings, stored.facts});
    rows.back().matrix = Json::object();
  }
  return rows;
}

std::string series_table(const FilesView& view, bool all) {
  Table table({"BENCHMARK", "METRIC", "VALUE", "BETTER", "MAIN"});
  std::size_t hidden = 0;
  const bool has_main = std::ranges::any_of(view.series, &ReadSeries::main);
  for (const ReadSeries& row : view.series) {
    if (all || row.main || !has_main) {
      table.add({with_variant(row.benchmark, row.variant), row.metric, format_quantity(row.value, row.unit),
                 std::string(name_of(row.better)), row.main ? "yes" : ""});
    } else {
      ++hidden;
    }
  }
  if (table.empty()) return "There is no series.\n";
  return table.text() + (hidden == 0
                             ? ""
                             : formatted("{} of other metrics would be stored too; --all shows them.\n",
                                         count_of(hidden, "value")));
}

std::string describe_files(const FilesView& view, bool all) {
  std::string text = series_table(view, all);
  Table left_out({"LEFT OUT", "FAULT", "REASON"});
  for (const LeftOut& one : view.left_out) {
    const std::string name =
        one.benchmark.empty() ? one.file : with_variant(one.benchmark, one.variant) + " " + one.metric;
    left_out.add({std::string(trim(name)) + (one.count > 1 ? formatted(" and {} more", one.count - 1) : ""),
                  one.is_fault ? "yes" : "no", one.reason});
  }
  if (!left_out.empty()) text += "\n" + left_out.text();
  Table others({"FILE", "NUMBERS THAT ARE IN NO SERIES", "COUNT"});
  std::size_t count = 0;
  for (const ReadFile& file : view.files) {
    for (const auto& [path, own] : file.other_numbers) {
      others.add({file.file, path, std::to_string(own)});
      count += own;
    }
  }
  if (count > 0)
    text += "\n" + (all ? others.text()
                        : formatted("{} in no series, such as counts and settings; --all shows where.\n",
                                    count == 1 ? "1 number is" : formatted("{} numbers are", count)));
  for (const std::string& warning : view.warnings) text += "Note: " + one_line(warning, 1000) + ".\n";
  return text;
}

}  // namespace

int read_files(const ReadFiles& request) {
  const std::vector<LaunchFile> files = launch_files(request.paths);
  KeepingSink sink;
  const LaunchReading reading = read_launch(files, {}, sink);
  FilesView view{series_in(sink), reading.left_out.entries(), {}, reading.doubts};
  bool is_broken = false;
  bool is_any_known = false;
  for (std::size_t at = 0; at < files.size(); ++at) {
    const FileOutcome& file = reading.files[at];
    ReadFile& shown = view.files.emplace_back(ReadFile{file.path, unless_empty(file.format)});
    is_broken |= !file.problem.empty();
    is_any_known |= !file.format.empty() || file.is_side_file;
    if (!file.format.empty()) {
      shown.other_numbers = other_numbers_in(files[at].load());
    } else if (!file.is_side_file) {
      view.left_out.push_back(
          {.reason = file.problem.empty() ? kUnknownFormat : replace_all(file.problem, file.path + ": ", ""),
           .file = file.path});
    }
  }
  write_all(STDOUT_FILENO,
            request.json ? dump_json(view, 2) + "\n"
                         : fitted(describe_files(view, request.all), own_screen().columns),
            "the output");
  return is_broken || !is_any_known ? 1 : 0;
}

}  // namespace sweepd
