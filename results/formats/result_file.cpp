#include "results/formats/result_file.hpp"

#include <fnmatch.h>

#include <fcntl.h>

#include <sys/stat.h>
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "results/extract/lines.hpp"
#include "results/extract/text_marks.hpp"
#include "results/formats/formats.hpp"
#include "results/formats/lenient_json.hpp"

namespace sweepd {
namespace {

constexpr std::array kTextFormats{&kNcclLogFormat, &kMlperfFormat, &kLlamaBenchTableFormat,
                                  &kCriterionLogFormat, &kNvbandwidthLogFormat};

bool has_json_name(const Path& name) {
  // nccl-tests writes F.json.0 where F.json exists.
  const bool is_numbered = name.has_extension() && parse_integer(name.extension().string().substr(1));
  return is_one_of(lowercase((is_numbered ? name.stem() : name).extension().string()), {".json", ".jsonl"});
}

/// This and the next return the format's name; empty for an unknown one.
std::string read_json_results(std::string_view text, const ReaderContext& context) {
  std::string name;
  std::size_t number = 0;
  std::size_t first_unknown = 0;
  for_each_json_record(
      text,
      [&](const Json& record) {
        ++number;
        const JsonFormat* format = recognise_format(record);
        if (format == nullptr) {
          if (first_unknown == 0) first_unknown = number;
          return;
        }
        name = format->name;
        try {
          format->read(record, context);
        } catch (const Error& error) {
          fail(Fault::kInput, "record {}: {}", number, error.what());
        }
      },
      [](const Json& outline) { return recognise_format(outline) != nullptr; });
  if (number == 0) fail(Fault::kInput, "it is an empty list");
  if (!name.empty() && first_unknown != 0) {
    fail(Fault::kInput, R"(record {} is not a result like the others; each needs {})", first_unknown,
         name == kV3Format.name ? R"(a "metric")" : R"("benchmark" and "value")");
  }
  return name;
}

std::string read_csv_results(std::string_view text, const ReaderContext& context) {
  const auto states_inputs = [&](const MetricRule& rule) {
    return !rule.inputs.empty() && rule.pattern == context.stem;
  };
  if (std::ranges::any_of(context.readings.rules.metrics, states_inputs) && read_perf_report(text, context))
    return "perf_report";
  const CsvFormat* format = nullptr;
  const auto is_header = [&](const Strings& columns) {
    return (format = recognise_csv_format(columns)) != nullptr;
  };
  const bool is_known =
      for_each_csv_row(text, is_header, [&](const CsvRow& row) { format->read(row, context); });
  if (is_known) return std::string(format->name);
  return read_perf_report(text, context) ? "perf_report" : "";
}

std::string read_printed_results(std::string_view text, const ReaderContext& context) {
  const std::string plain = plain_text(text);
  std::string name;
  for (const TextFormat* format : kTextFormats) {
    if (!format->recognises(plain)) continue;
    name = format->name;
    format->read(plain, context);
  }
  return name;
}

std::string read_results(const Path& name, std::string_view text, const ReaderContext& context) {
  const std::string_view content = trim(text);
  // Other XML is not ours to judge, but a report may be cut off before it shows what it is.
  const bool is_xml = lowercase(name.extension().string()) == ".xml";
  const bool is_junit =
      looks_like_junit(content) ||
      (is_xml && contains_any(lowercase(context.stem), {"junit", "test", "report", "result"}) &&
       content.size() < 100 && !content.ends_with("/>") && !contains(content, "</"));
  if (is_xml && !is_junit) return "";
  if (content.empty()) fail(Fault::kInput, "it is empty");
  if (is_junit) {
    read_junit(text, context);
    return "junit";
  }
  if (!has_json_name(name) && has_text_mark(content)) {
    if (std::string format = read_printed_results(text, context); !format.empty()) return format;
  }
  if (may_hold_printed_results(name) && has_text_mark(content) && !content.starts_with('{')) return "";
  if (content.starts_with('{') ||
      (content.starts_with('[') && lowercase(name.extension().string()) != ".csv"))
    return read_json_results(text, context);
  const std::string format = read_csv_results(text, context);
  return format.empty() && has_json_name(name) ? read_json_results(text, context) : format;
}

}  // namespace

bool is_also_printed(std::string_view format) {
  return std::ranges::any_of(kTextFormats, [&](const TextFormat* one) { return one->name == format; });
}

bool is_result_file_name(const Path& name) {
  return has_json_name(name) || is_one_of(lowercase(name.extension().string()), {".csv", ".xml"});
}

bool may_hold_printed_results(const Path& name) {
  return is_one_of(lowercase(name.extension().string()), {".txt", ".log", ".out", ".md"});
}

bool shows_printed_results(std::string start_of_file) {
  return has_text_mark(decode_text(std::move(start_of_file)));
}

bool is_log_with_results(const Path& file) {
  if (!may_hold_printed_results(file) || !std::filesystem::is_regular_file(file)) return false;
  const Fd log = try_open_file(file, O_RDONLY | O_NONBLOCK);
  return log && shows_printed_results(read_up_to(log.get(), kLookedAtForResults, file));
}

ResultFile parse_result_file(const Path& name, std::string bytes, Readings settings) {
  return read_result_text(name, decode_text(std::move(bytes)), std::move(settings));
}

Strings files_in(const Path& folder) {
  Strings files;
  walk_tree(folder, [&](const std::string& path, const struct stat& status) {
    if (!S_ISDIR(status.st_mode)) files.push_back(path);
    return true;
  });
  std::sort(files.begin(), files.end(), natural_less);
  return files;
}

bool is_wanted_result(const Strings& patterns, const std::string& relative_path) {
  if (relative_path == kExtractedFile) return true;
  if (patterns.empty()) return is_result_file_name(relative_path);
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) { return matches_pattern(pattern, relative_path); });
}

Path name_for_reading(const Path& path, const Path& within) {
  const std::string name = path.filename();
  const Path folder = path.parent_path();
  Path place;
  if (name.starts_with("mlperf_log_summary"))
    place = mlperf_place_in(folder).empty() ? folder.filename() : mlperf_place_in(folder);
  if (name == "estimates.json") {
    place = criterion_place_in(folder);
    if (place == folder)
      place = within.empty() ? folder.parent_path().filename() / folder.filename()
                             : folder.lexically_relative(within);
  }
  return place.is_absolute() || contains(place.string(), "..") ? Path(name) : place / name;
}

ResultFile read_result_text(const Path& name, std::string_view text, Readings settings) {
  ResultFile file{.readings = std::move(settings)};
  file.format = read_results(name, text, {file.readings, name.stem(), name.parent_path()});
  add_held_v3_values(file.readings);
  return file;
}

bool matches_pattern(const std::string& pattern, const std::string& relative_path) {
  if (pattern.starts_with("./")) return matches_pattern(pattern.substr(2), relative_path);
  const std::size_t slash = relative_path.find('/');
  const bool is_nested = slash != std::string::npos;
  if (pattern == "**") return true;
  if (pattern.starts_with("**/")) {
    return matches_pattern(pattern.substr(3), relative_path) ||
           (is_nested && matches_pattern(pattern, relative_path.substr(slash + 1)));
  }
  const std::size_t end = pattern.find('/');
  if ((end != std::string::npos) != is_nested) return false;
  if (fnmatch(pattern.substr(0, end).c_str(), relative_path.substr(0, slash).c_str(), 0) != 0) return false;
  return !is_nested || matches_pattern(pattern.substr(end + 1), relative_path.substr(slash + 1));
}

}  // namespace sweepd
