#include "results/formats/formats.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

const JsonFormat* recognise_format(const Json& record) {
  for (const JsonFormat* format :
       {&kNativeFormat, &kPytestBenchmarkFormat, &kV3Format, &kGoogleBenchmarkFormat, &kNvbenchFormat,
        &kHyperfineFormat, &kUserbenchmarkFormat, &kPytestReportFormat}) {
    if (record.is_object() && format->recognises(record)) return format;
  }
  return nullptr;
}

const CsvFormat* recognise_csv_format(const Strings& columns) {
  for (const CsvFormat* format : {&kPlainCsvFormat, &kDynamoFormat}) {
    if (format->recognises(columns)) return format;
  }
  return nullptr;
}

const Json& member(const Json& record, const char* key) {
  static const Json absent;
  const auto found = record.find(key);
  return found == record.end() ? absent : *found;
}

std::string text_member(const Json& record, const char* key, const std::string& fallback) {
  const Json& found = member(record, key);
  if (found.is_null()) return fallback;
  if (found.is_number()) return dump_json(found);
  if (!found.is_string()) fail(Fault::kInput, "\"{}\" must be text", key);
  return found.get<std::string>();
}

Better parse_better(const std::string& text) {
  const auto better = from_name<Better>(lowercase(trim(text)));
  if (!better)
    fail(Fault::kInput, R"("better" must be "lower" or "higher", but is "{}")", one_line(text, 40));
  return *better;
}

std::string suite_of_report(const std::string& stem) {
  constexpr std::string_view kPrefix = "test-report-";
  return stem.starts_with(kPrefix) && stem.size() > kPrefix.size() ? stem.substr(kPrefix.size()) : "tests";
}

}  // namespace sweepd
