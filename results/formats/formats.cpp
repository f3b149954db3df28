#include "results/formats/formats.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

const JsonFormat* recognise_format(const Json& record) {
  for (const JsonFormat* format : {&kNativeFormat,
                                   &kPytestBenchmarkFormat,
                                   &kV3Format,
                                   &kGoogleBenchmarkFormat,
                                   &kNvbenchFormat,
                                   &kHyperfineFormat,
                                   &kUserbenchmarkFormat,
                                   &kPytestReportFormat,
                                   &kSglangFormat,
                                   &kVllmServeFormat,
                                   &kVllmThroughputFormat,
                                   &kVllmLatencyFormat,
                                   &kAiperfFormat,
                                   &kNcclJsonFormat,
                                   &kLlamaBenchFormat,
                                   &kAsvFormat,
                                   &kCodspeedFormat,
                                   &kTritonbenchJsonFormat,
                                   &kGuidellmFormat,
                                   &kPyperfFormat,
                                   &kCriterionJsonFormat,
                                   &kNvbandwidthJsonFormat,
                                   &kLmEvalFormat,
                                   &kLmEvalSamplesFormat,
                                   &kRunEvalFormat,
                                   &kSglEvalFormat,
                                   &kGsm8kEvalFormat}) {
    if (record.is_object() && format->recognises(record)) return format;
  }
  return nullptr;
}

const CsvFormat* recognise_csv_format(const Strings& columns) {
  for (const CsvFormat* format :
       {&kPlainCsvFormat, &kDynamoFormat, &kLlamaBenchCsvFormat, &kTritonbenchCsvFormat}) {
    if (format->recognises(columns)) return format;
  }
  return nullptr;
}

Better parse_better(const std::string& text) {
  const auto better = from_name<Better>(lowercase(trim(text)));
  if (!better || better == Better::kUnknown)
    fail(Fault::kInput, R"("better" must be "lower" or "higher", but is "{}")", one_line(text, 40));
  return *better;
}

std::string suite_of_report(const std::string& stem) {
  constexpr std::string_view kPrefix = "test-report-";
  return stem.starts_with(kPrefix) && stem.size() > kPrefix.size() ? stem.substr(kPrefix.size()) : "tests";
}

}  // namespace sweepd
