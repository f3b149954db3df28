#pragma once

#include <optional>

#include "daemon/api/views.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/protocol/wire.hpp"
#include "results/scores/torchbench_score.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// One config's, as it is stored and shown.
struct ScoreView {
  std::string config;
  std::optional<double> score;
  Omitted<std::string> error;
  /// Named by the method: numbers, and tables of them.
  Omitted<Json> parts;
  // Of a geometric mean.
  Omitted<std::string> baseline;
  Omitted<std::size_t> benchmarks;
  Omitted<std::size_t> benchmarks_known;
  Omitted<std::string> coverage;
  Omitted<std::optional<double>> low;
  Omitted<std::optional<double>> high;
  SWEEPD_FIELDS(config, score, error, parts, baseline, benchmarks, benchmarks_known, coverage, low, high);
};

/// In the view of a run.
struct ScoresSection {
  std::map<std::string, std::vector<ScoreView>> scores;  ///< By method.
  SWEEPD_FIELDS(scores);
};

/// As the items of a list.
std::string scores_markdown(const RunOverview& run);

struct RunScores {
  std::int64_t run = 0;
  ScoreMethod method = ScoreMethod::kGeomean;
  std::vector<ScoreView> scores;
  SWEEPD_FIELDS(run, method, scores);
};

struct AskScore {
  static constexpr auto kName = "score";
  using Reply = RunScores;
  RunName run;
  Text method;
  Text reference;
  Text models;
  std::string directory;
  SWEEPD_FIELDS(run, method, reference, models, directory);
};

struct ReadReference {
  static constexpr auto kName = "read-reference";
  static constexpr bool kMayRepeat = true;
  static constexpr Seconds kTimeout{300};
  using Reply = TorchBenchReference;
  ScoreSpec score;
  Path checkout;
  SWEEPD_FIELDS(score, checkout);
};

struct ScoreRun : DatabaseReading {
  static constexpr auto kName = "score";
  using Reply = std::vector<ScoreView>;
  std::int64_t run = 0;
  ScoreSpec score;
  TorchBenchReference reference;
  SWEEPD_FIELDS_AFTER(DatabaseReading, run, score, reference);
};

/// `sweepctl score` with upstream's flags, which needs no daemon.
struct ScoreFilesRequest {
  static constexpr auto kName = "score-files";
  std::string version = "v1";
  std::string file;
  std::string folder;
  bool relative = false;
  bool norm_only = false;
  std::string output;
  Path reference;
  Path models;
  // For a pass rate.
  std::string report;
  StringMap labels{{"suite", "tests"}, {"flow", "cuda"}, {"runner_name", "linux.g5.4xlarge.nvidia.gpu"}};
  bool json = false;
  SWEEPD_FIELDS(version, file, folder, relative, norm_only, output, reference, models, report, labels, json);
};

}  // namespace sweepd
