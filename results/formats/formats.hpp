#pragma once

#include "results/formats/csv.hpp"
#include "results/formats/readings.hpp"

namespace sweepd {

// Why figures that are no fault are left out.
constexpr const char* kTimingsOfOneLaunch =
    "single timings share the luck of their launch, so only their summary is kept";
constexpr const char* kSummaryOfOthers = "it is a summary of other figures in the file";

/// What a reader fills, and the name of the file, which some formats put meaning into.
struct ReaderContext {
  Readings& readings;
  std::string stem;
  Path folder;  ///< Within the output.
};

/// A kind of JSON record that holds results. `read` throws an input error for a malformed one.
struct JsonFormat {
  std::string_view name;
  bool (*recognises)(const Json& record);
  void (*read)(const Json& record, const ReaderContext& context);
};

extern const JsonFormat kAiperfFormat;
extern const JsonFormat kAsvFormat;
extern const JsonFormat kCodspeedFormat;
extern const JsonFormat kCriterionJsonFormat;
extern const JsonFormat kGoogleBenchmarkFormat;
extern const JsonFormat kGsm8kEvalFormat;
extern const JsonFormat kGuidellmFormat;
extern const JsonFormat kHyperfineFormat;
extern const JsonFormat kLlamaBenchFormat;
extern const JsonFormat kLmEvalFormat;
extern const JsonFormat kLmEvalSamplesFormat;
extern const JsonFormat kNativeFormat;
extern const JsonFormat kNcclJsonFormat;
extern const JsonFormat kNvbandwidthJsonFormat;
extern const JsonFormat kNvbenchFormat;
extern const JsonFormat kPyperfFormat;
extern const JsonFormat kPytestBenchmarkFormat;
extern const JsonFormat kPytestReportFormat;
extern const JsonFormat kRunEvalFormat;
extern const JsonFormat kSglEvalFormat;
extern const JsonFormat kSglangFormat;
extern const JsonFormat kTritonbenchJsonFormat;
extern const JsonFormat kUserbenchmarkFormat;
extern const JsonFormat kV3Format;
extern const JsonFormat kVllmLatencyFormat;
extern const JsonFormat kVllmServeFormat;
extern const JsonFormat kVllmThroughputFormat;

/// A kind of CSV table, known by its column names in lower case.
struct CsvFormat {
  std::string_view name;
  bool (*recognises)(const Strings& columns);
  void (*read)(const CsvRow& row, const ReaderContext& context);
};

extern const CsvFormat kDynamoFormat;
extern const CsvFormat kLlamaBenchCsvFormat;
extern const CsvFormat kPlainCsvFormat;
extern const CsvFormat kTritonbenchCsvFormat;

/// A table or summary that a harness prints, among whatever else. Each has a mark in text_marks.hpp.
struct TextFormat {
  std::string_view name;
  bool (*recognises)(std::string_view text);
  void (*read)(std::string_view text, const ReaderContext& context);
};

extern const TextFormat kCriterionLogFormat;
extern const TextFormat kLlamaBenchTableFormat;
extern const TextFormat kMlperfFormat;
extern const TextFormat kNcclLogFormat;
extern const TextFormat kNvbandwidthLogFormat;

/// The first format that knows it, or null.
const JsonFormat* recognise_format(const Json& record);
const CsvFormat* recognise_csv_format(const Strings& columns);

/// False, with nothing read, for a table that is not declared to be one and does not look like one.
bool read_perf_report(std::string_view text, const ReaderContext& context);

/// SYSTEM/MODEL/SCENARIO, by MLPerf's layout of SYSTEM/MODEL/SCENARIO/performance/run_1. Empty for any other.
Path mlperf_place_in(const Path& folder);

/// What follows "criterion" in the folder: GROUP/BENCHMARK/new.
Path criterion_place_in(const Path& folder);

bool looks_like_junit(std::string_view text);
void read_junit(std::string_view text, const ReaderContext& context);

/// "lower" or "higher", however it is spelt.
Better parse_better(const std::string& text);

/// A record of sweepd's own format, as JSON or as a row. It may have any other keys.
Measurement own_measurement(const Readings& readings, NamedMetric named);
/// One of those other keys is a setting, or else a figure that is left out.
void add_own_key(const std::string& key, const Json& value, const Measurement& of, Settings& settings,
                 Readings& readings);
/// Whether such a key and value say that the benchmark failed.
bool marks_failure(const std::string& key, const std::string& value);
/// Whether some value of the key would.
bool tells_outcome(const std::string& key);

/// Adds the v3 values that `readings` has held back until the end of their file.
void add_held_v3_values(Readings& readings);

/// "cuda-models" for a report named test-report-cuda-models; else "tests".
std::string suite_of_report(const std::string& stem);
/// A column of dynamo's CSV, which is also a metric of its v3 records. Not `accuracy`.
Measurement dynamo_measurement(const Readings& readings, const std::string& model, const std::string& column);
/// `accuracy` is 1 for a pass. Any other outcome is flagged.
void add_dynamo_accuracy(Readings& readings, const std::string& model, const std::string& variant,
                         const std::string& outcome);

}  // namespace sweepd
