#include "results/result_file.hpp"

#include <fnmatch.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "results/formats.hpp"
#include "results/lenient_json.hpp"

namespace sweepd {
namespace {

bool has_json_name(const Path& name) {
  return is_one_of(lowercase(name.extension().string()), {".json", ".jsonl"});
}

ResultFile parse_json_results(std::string_view text) {
  ResultFile file;
  std::size_t number = 0;
  std::size_t first_unknown = 0;
  for_each_json_record(text, [&](const Json& record) {
    ++number;
    const JsonFormat* format = recognise_format(record);
    if (format == nullptr) {
      if (first_unknown == 0) first_unknown = number;
      return;
    }
    file.format = format->name;
    try {
      format->read(record, file.readings);
    } catch (const Error& error) {
      fail(Fault::kInput, "record {}: {}", number, error.what());
    }
  });
  if (number == 0) fail(Fault::kInput, "it is an empty list");
  if (!file.format.empty() && first_unknown != 0) {
    fail(Fault::kInput, R"(record {} is not a result like the others; each needs "benchmark" and "value")",
         first_unknown);
  }
  return file;
}

}  // namespace

bool is_result_file_name(const Path& name) {
  return has_json_name(name) || lowercase(name.extension().string()) == ".csv";
}

ResultFile parse_result_file(const Path& name, std::string bytes) {
  const std::string text = decode_text(std::move(bytes));
  const std::string_view content = trim(text);
  if (content.empty()) fail(Fault::kInput, "it is empty");
  if (has_json_name(name) || content.starts_with('{') || content.starts_with('['))
    return parse_json_results(text);
  return {};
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
