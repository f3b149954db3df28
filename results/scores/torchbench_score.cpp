#include "results/scores/torchbench_score.hpp"

#include <cmath>
#include <set>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// "test_<type>[<model>-<device>-<mode>]"
struct ModelTest {
  std::string name;
  std::string type;
  std::string model;
  std::string device;
  std::string mode;
  ModelKind kind;
};

std::optional<ModelTest> parse_model_test(const std::string& name) {
  const std::size_t open = name.find('[');
  if (!name.starts_with("test_") || open == std::string::npos || !name.ends_with(']')) return std::nullopt;
  const Strings parts = split(name.substr(open + 1, name.size() - open - 2), '-');
  if (parts.size() < 3) return std::nullopt;
  return ModelTest{name, name.substr(5, open - 5), join({parts.begin(), parts.end() - 2}, "-"),
                   parts[parts.size() - 2], parts.back()};
}

std::vector<ModelTest> classify_tests(const TorchBenchReference& reference, const TestTimes& times) {
  std::vector<ModelTest> tests;
  for (const auto& [name, time] : times) {
    auto test = parse_model_test(name);
    if (!test)
      fail(Fault::kInput, "'{}' is not a test of a model, such as test_eval[resnet50-cuda-eager]",
           one_line(name, 80));
    const auto kind = reference.models.find(test->model);
    if (kind == reference.models.end())
      fail(Fault::kInput, "the model '{}' has no category; add it to the table of models",
           one_line(test->model, 80));
    test->kind = kind->second;
    tests.push_back(std::move(*test));
  }
  return tests;
}

void require_times(const TestTimes& measured, const Strings& wanted) {
  Strings lacking;
  for (const std::string& name : wanted) {
    const auto found = measured.find(name);
    if (found == measured.end() || !(found->second > 0))
      lacking.push_back(name + (found == measured.end() ? "" : " (a bad value)"));
  }
  if (!lacking.empty())
    fail(Fault::kInput, "the score needs {} that the result lacks: {}", count_of(lacking.size(), "test"),
         join_some(lacking, 20));
}

/// v1's weights over a set of tests.
class V1Weights {
 public:
  explicit V1Weights(const std::vector<ModelTest>& tests) {
    for (const ModelTest& test : tests) {
      tree_[test.kind.category][test.kind.domain].insert(test.model);
      emphasis_[test.model] += emphasis(test);
    }
  }
  [[nodiscard]] double of_model(const ModelTest& test) const {
    const auto& domains = tree_.at(test.kind.category);
    return 1.0 / static_cast<double>(tree_.size() * domains.size() * domains.at(test.kind.domain).size());
  }
  [[nodiscard]] double of_test(const ModelTest& test) const {
    return of_model(test) * emphasis(test) / emphasis_.at(test.model);
  }

 private:
  static double emphasis(const ModelTest& test) {
    return test.type == "train" && test.device == "cpu" ? 1 : 2;
  }

  std::map<std::string, std::map<std::string, std::set<std::string>>> tree_;
  std::map<std::string, double> emphasis_;
};

double jit_speedup(const TorchBenchReference& reference, const TestTimes& measured) {
  const auto eager_twin = [](const std::string& name) { return name.substr(0, name.size() - 4) + "eager]"; };
  TestTimes jit = measured;
  std::erase_if(jit, [](const auto& entry) { return !entry.first.ends_with("-jit]"); });
  if (jit.empty())
    fail(Fault::kInput, "v1's jit-speedup needs a test that ends in -jit], and the result has none");
  Strings needed;
  for (const auto& [name, time] : jit) append(needed, {name, eager_twin(name)});
  require_times(measured, needed);
  const std::vector<ModelTest> tests = classify_tests(reference, jit);
  const V1Weights weights(tests);
  double sum = 0;
  for (const ModelTest& test : tests)
    sum += weights.of_test(test) * std::log(measured.at(eager_twin(test.name)) / measured.at(test.name));
  return std::exp(sum);
}

TorchBenchScore score_v1(const TorchBenchReference& reference, const std::vector<ModelTest>& tests,
                         const TestTimes& measured) {
  const V1Weights weights(tests);
  std::map<std::string, double> sums;
  for (const ModelTest& test : tests) {
    const double gain = std::log(reference.times.at(test.name) / measured.at(test.name));
    // Subscores are not normalised upstream either.
    sums[formatted("subscore-{}-{}", test.device, test.type)] += weights.of_model(test) * gain;
    sums["total"] += weights.of_test(test) * gain;
  }
  TorchBenchScore score{{"jit-speedup", jit_speedup(reference, measured)}};
  for (const char* key :
       {"subscore-cpu-train", "subscore-cpu-eval", "subscore-cuda-train", "subscore-cuda-eval", "total"})
    score.emplace_back(key, 1000 * std::exp(sums[key]));
  return score;
}

TorchBenchScore score_v2(const TorchBenchReference& reference, const std::vector<ModelTest>& tests,
                         const TestTimes& measured) {
  const Strings groups{"overall", "nlp", "classification", "segmentation", "speech", "recommendation"};
  std::map<std::string, std::pair<double, int>> sums;
  double delta = 0;
  for (const ModelTest& test : tests) {
    const double norm = reference.times.at(test.name);
    const double time = measured.at(test.name);
    const bool has_moved = std::abs(time - norm) / norm > reference.stable_threshold;
    delta += has_moved ? 100 * (norm - time) / norm : 0;
    std::set<std::string> keys{"total"};
    for (const std::string& group : {lowercase(test.kind.category), lowercase(test.kind.domain)}) {
      if (is_listed(groups, group))
        keys.insert({formatted("{}-{}-{}", test.device, test.type, group),
                     formatted("{}-{}-overall", test.device, test.type)});
    }
    for (const std::string& key : keys)
      sums[key] = {sums[key].first + (has_moved ? std::log(norm / time) : 0), sums[key].second + 1};
  }
  const auto mean = [&](const std::string& key) {
    return sums.contains(key) ? std::optional(reference.target * std::exp(sums[key].first / sums[key].second))
                              : std::nullopt;
  };
  TorchBenchScore score{{"total", mean("total")}, {"delta", delta}};
  for (const char* place : {"cuda-train-", "cuda-eval-", "cpu-train-", "cpu-eval-"}) {
    for (const std::string& group : groups) score.emplace_back(place + group, mean(place + group));
  }
  return score;
}

}  // namespace

SWEEPD_DEFINE_JSON(ModelKind, category, domain);
SWEEPD_DEFINE_JSON(TorchBenchReference, version, times, stable_threshold, target, models);

const char* torchbench_metric(int version) { return version == 1 ? "mean" : "median"; }

std::string short_test_name(const std::string& fullname) {
  const std::size_t scope = fullname.rfind("::", fullname.find('['));
  return scope == std::string::npos ? fullname : fullname.substr(scope + 2);
}

TestTimes test_times(const Json& result, int version) {
  TestTimes times;
  for (const Json& benchmark : member(result, "benchmarks")) {
    const Json& time = member(member(benchmark, "stats"), torchbench_metric(version));
    times[text_member(benchmark, "name")] = time.is_number() ? time.get<double>() : NAN;
  }
  return times;
}

TestTimes model_tests(const TestTimes& times, int version) {
  constexpr std::string_view kFreeze = "-freeze";
  TestTimes kept;
  for (const auto& [given, time] : times) {
    std::string name = given;
    if (version == 1 && contains(name, kFreeze)) name.erase(name.find(kFreeze), kFreeze.size());
    if (parse_model_test(name)) kept[name] = time;
  }
  return kept;
}

TorchBenchScore torchbench_score(const TorchBenchReference& reference, const TestTimes& measured) {
  if (reference.times.empty()) fail(Fault::kInput, "the reference has no test to score");
  const TestTimes times = model_tests(measured, reference.version);
  Strings needed;
  for (const auto& [name, norm] : reference.times) needed.push_back(name);
  require_times(reference.times, needed);
  require_times(times, needed);
  const std::vector<ModelTest> tests = classify_tests(reference, reference.times);
  return reference.version == 1 ? score_v1(reference, tests, times) : score_v2(reference, tests, times);
}

}  // namespace sweepd
