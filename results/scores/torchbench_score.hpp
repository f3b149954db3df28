#pragma once

// TorchBench's scores, by its own formulas: the reference scores 1000, and faster is higher.

#include "base/types.hpp"

namespace sweepd {

struct ModelKind {
  std::string category;
  std::string domain;
};
SWEEPD_DECLARE_JSON(ModelKind);

/// By short test name, in seconds. NaN stands for a time that was flagged.
using TestTimes = std::map<std::string, double>;

struct TorchBenchReference {
  int version = 1;
  TestTimes times;  ///< For v2, only the stable tests.
  double stable_threshold = 0.07;
  double target = 1000;
  std::map<std::string, ModelKind> models;
};
SWEEPD_DECLARE_JSON(TorchBenchReference);

/// The statistic that a version scores: "mean" or "median".
const char* torchbench_metric(int version);
/// "test_eval[a-cpu-jit]" from "test_bench.py::TestBenchNetwork::test_eval[a-cpu-jit]".
std::string short_test_name(const std::string& fullname);
/// Out of a file of pytest-benchmark. If a name repeats, the last counts.
TestTimes test_times(const Json& result, int version);
/// Only the tests of models, named as that version names them.
TestTimes model_tests(const TestTimes& times, int version);

/// In upstream's order. An empty group has no value.
using TorchBenchScore = std::vector<std::pair<std::string, std::optional<double>>>;

/// Whether upstream nests this key under "domain".
inline bool is_domain_score(const std::string& key) {
  return key.starts_with("cpu-") || key.starts_with("cuda-");
}

/// Throws an input error that lists the tests that are missing, or the model that is unknown.
TorchBenchScore torchbench_score(const TorchBenchReference& reference, const TestTimes& measured);

}  // namespace sweepd
