#include "daemon/bisect/bisection_result.hpp"

#include <cmath>

#include "base/json.hpp"
#include "results/answers/judged.hpp"

namespace sweepd {
namespace {

using Ordered = nlohmann::ordered_json;

/// 7 stays 7.
Ordered as_written(double number) {
  return number == std::floor(number) ? Ordered(static_cast<std::int64_t>(number)) : Ordered(number);
}

const Commit& commit_named(const BisectSpec& bisect, const std::string& hash) {
  return *std::find_if(bisect.history.begin(), bisect.history.end(),
                       [&](const Commit& commit) { return commit.hash == hash; });
}

Ordered digest_at(const Conclusion& conclusion, const std::string& point) {
  Ordered digest = Ordered::object();
  for (const BisectedTest& test : conclusion.tests) {
    if (test.values.contains(point)) digest[test.name] = test.values.at(point);
  }
  return digest.empty() ? Ordered("timeout") : digest;
}

Ordered change_view(const Conclusion& conclusion, const Culprit& culprit) {
  const BisectedTest& test = conclusion.tests.at(culprit.test);
  const Series& series = test.series;
  Ordered change{{"test", test.name},         {"verdict", culprit.change > 0 ? "broken" : "fixed"},
                 {"ratio", nullptr},          {"low", nullptr},
                 {"high", nullptr},           {"job", series.job},
                 {"cell", series.cell},       {"benchmark", series.benchmark},
                 {"variant", series.variant}, {"metric", series.metric},
                 {"unit", series.unit}};
  if (culprit.aspect == Aspect::kFailure) return change;
  if (series.metric == kAnswerMetric) {
    change["verdict"] = name_of(AnswerVerdict::kDifferent);
    return change;
  }
  const double log_ratio =
      test.stretch * (series.better == Better::kLower ? culprit.change : -culprit.change);
  const double margin = 2 * test.stretch * culprit.error;
  change.update({{"verdict", culprit.change > 0 ? "regressed" : "improved"},
                 {"ratio", std::exp(log_ratio)},
                 {"low", std::exp(log_ratio - margin)},
                 {"high", std::exp(log_ratio + margin)}});
  return change;
}

Ordered packages_in(const BisectSpec& bisect, const std::string& mix) {
  Ordered packages = Ordered::array();
  for (std::size_t at = 0; at < mix.size(); ++at) {
    if (mix[at] == '1')
      packages.push_back({{"name", bisect.changes[at].name},
                          {"before", bisect.changes[at].before_version},
                          {"after", bisect.changes[at].after_version}});
  }
  return packages;
}

Ordered entry_for(const BisectSpec& bisect, const Conclusion& conclusion, const Culprit& culprit) {
  Ordered entry;
  for (const auto& [key, point] :
       {std::pair<std::string, std::string>{"commit1", culprit.before}, {"commit2", culprit.after}}) {
    if (!bisect.is_of_packages())
      entry.update({{key, point}, {key + "_time", commit_named(bisect, point).time}});
    entry[key + "_digest"] = digest_at(conclusion, point);
  }
  entry.update({{"confidence", culprit.confidence},
                {"verified", culprit.is_verified},
                {"suspects", culprit.width},
                {"configs", Ordered::array({config_name_for(bisect, culprit.before),
                                            config_name_for(bisect, culprit.after)})},
                {"changes", Ordered::array()}});
  if (bisect.is_of_packages()) {
    entry["packages"] = packages_in(bisect, culprit.after);
  } else {
    entry.update({{"author", commit_named(bisect, culprit.after).author},
                  {"subject", commit_named(bisect, culprit.after).subject},
                  {"merged_by", culprit.merged_by.empty() ? Ordered() : Ordered(culprit.merged_by)}});
  }
  return entry;
}

/// One for each pair, the worst first.
Ordered entries_for(const BisectSpec& bisect, const Conclusion& conclusion) {
  const Findings& findings = conclusion.findings;
  const bool is_unnarrowed =
      findings.culprits.empty() && (findings.stage != Stage::kDone || !findings.doubt.empty());
  std::vector<Culprit> culprits = is_unnarrowed ? findings.at_ends : findings.culprits;
  // Losses come before gains, and the larger of each first.
  std::ranges::stable_sort(culprits, std::greater(), [&](const Culprit& culprit) {
    return std::pair(culprit.change > 0,
                     std::abs(culprit.change) * conclusion.tests.at(culprit.test).stretch);
  });
  Ordered entries = Ordered::array();
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const Culprit& culprit : culprits) {
    const auto [place, is_new] = places.try_emplace({culprit.before, culprit.after}, entries.size());
    if (is_new) entries.push_back(entry_for(bisect, conclusion, culprit));
    entries[place->second]["changes"].push_back(change_view(conclusion, culprit));
  }
  return entries;
}

/// The points that were tried, in the order of history, for plots.
Ordered points_view(const BisectSpec& bisect, const Conclusion& conclusion) {
  Ordered points = Ordered::array();
  for (const Commit& commit : bisect.history) {
    const Ordered digest = digest_at(conclusion, commit.hash);
    if (digest.is_object() || conclusion.unbuildable.contains(commit.hash))
      points.push_back({{"commit", commit.hash},
                        {"subject", commit.subject},
                        {"position", &commit - bisect.history.data()},
                        {"digest", digest.is_object() ? digest : Ordered()}});
  }
  return points;
}

std::string benchmark_branch(const Recipe& recipe) {
  const auto found = std::find_if(recipe.checkouts.begin(), recipe.checkouts.end(),
                                  [&](const Checkout& checkout) { return checkout.name == recipe.workdir; });
  return found == recipe.checkouts.end() || found->ref.empty() ? "HEAD" : found->ref;
}

}  // namespace

std::string bisection_json(std::int64_t run, const RunSpec& spec, const Conclusion& conclusion) {
  const BisectSpec& bisect = spec.purpose.get<BisectSpec>();
  const Findings& findings = conclusion.findings;
  const std::string& doubt = findings.stage == Stage::kDone ? findings.doubt : conclusion.cut_short;
  Ordered units = Ordered::object();
  for (const BisectedTest& test : conclusion.tests) units[test.name] = test.series.unit;
  Strings unexplained;
  for (const std::size_t test : findings.unexplained) unexplained.push_back(conclusion.tests.at(test).name);
  const Ordered result{{"start", bisect.start},
                       {"end", bisect.end},
                       {"threshold", as_written(bisect.threshold)},
                       {"timeout", as_written(bisect.timeout)},
                       {"torchbench_branch", benchmark_branch(spec.recipe)},
                       {"result", entries_for(bisect, conclusion)},
                       {"outcome", !doubt.empty()              ? "inconclusive"
                                   : findings.culprits.empty() ? "no-change"
                                                               : "found"},
                       {"reason", doubt.empty() ? Ordered() : Ordered(doubt)},
                       {"unexplained", unexplained},
                       {"runs", conclusion.runs},
                       {"builds", conclusion.builds},
                       {"end_version", bisect.end_version.empty() ? bisect.end : bisect.end_version},
                       {"points", points_view(bisect, conclusion)},
                       {"units", units},
                       {"id", run}};
  return result.dump(2, ' ', true, Ordered::error_handler_t::replace);
}

}  // namespace sweepd
