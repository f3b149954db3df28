#include "sweeps/spec/bisect_spec.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(PackageChange, name, before_version, after_version, before, after, is_conda);
SWEEPD_DEFINE_JSON(FollowedSeries, job, cell, benchmark, variant, metric, threshold);
SWEEPD_DEFINE_JSON(FollowedAnswer, job, cell, name, allowance, is_score);
SWEEPD_DEFINE_JSON(BisectSpec, directory, start, end, threshold, direction, timeout, tests, end_version,
                   max_runs, max_time, base, history, changes, followed, answers, builds, is_of_build);

std::string config_name_for(const BisectSpec& bisect, const std::string& point) {
  return bisect.is_of_packages() ? "mix-" + point : point.substr(0, 12);
}

Config config_for_point(const BisectSpec& bisect, const std::string& point) {
  Config config = bisect.base;
  config.name = config_name_for(bisect, point);
  if (!bisect.is_of_packages()) config.commit = point;
  for (std::size_t at = 0; at < bisect.changes.size(); ++at) {
    const PackageChange& change = bisect.changes[at];
    const bool is_changed = point.at(at) == '1';
    const std::string& line = is_changed ? change.after : change.before;
    const std::string& other = is_changed ? change.before : change.after;
    if (!line.empty()) {
      if (change.is_conda) {
        config.conda_packages.push_back(line);
      } else {
        config.requirements.push_back({line, config.name});
      }
    }
    // If something else pulls it in, it must be the version that the run had.
    if (line.empty() && !change.is_conda && contains(other, "==") && !contains(other, "["))
      config.constraints.push_back({other, config.name});
  }
  return config;
}

std::string pytest_filter(const Strings& tests) {
  Strings choices;
  for (std::string test : tests) {
    if (test.starts_with("test_") && contains(test, "[")) test.erase(0, std::string_view("test_").size());
    std::replace_if(
        test.begin(), test.end(), [](char c) { return !is_alphanumeric(c) && c != '_' && c != '.'; }, ' ');
    Strings words = split_words(test);
    std::erase_if(words, [](const std::string& word) { return is_one_of(word, {"and", "or", "not"}); });
    if (!words.empty()) choices.push_back("(" + join(words, " and ") + ")");
  }
  return choices.empty() ? "(not slomo)" : "(" + join(choices, " or ") + ")";
}

bool is_wanted_test(const Strings& tests, const std::string& short_name, const std::string& full_name) {
  return tests.empty() || std::any_of(tests.begin(), tests.end(), [&](const std::string& test) {
           return test == full_name || contains(short_name, test);
         });
}

Variables test_variables(const BisectSpec& bisect) {
  return {{"SWEEP_TESTS", join(bisect.tests, "\n")}, {"SWEEP_TEST_FILTER", pytest_filter(bisect.tests)}};
}

}  // namespace sweepd
