#pragma once

// A bisection's result, for people.

#include <optional>

#include "daemon/protocol/message.hpp"
#include "results/answers/judged.hpp"
#include "results/differences.hpp"
#include "results/series/scale.hpp"
#include "sweeps/spec/series_key.hpp"

namespace sweepd {

/// A result from an earlier release has no key.
struct BlamedChange : SeriesKey {
  std::string test;
  std::string verdict;
  std::optional<double> ratio;
  std::optional<double> low;
  std::optional<double> high;
  std::string unit;

  [[nodiscard]] bool is_of_time() const {
    return ratio && metric != kAnswerScoreMetric && may_be_profiled(metric, unit);
  }
  SWEEPD_FIELDS(unit, test, verdict, ratio, low, high, job, cell, benchmark, variant, metric);
};

struct Blame {
  std::string commit1;
  std::string commit2;
  std::string author;
  std::string subject;
  Text merged_by;
  std::vector<Difference> packages;
  double confidence = 0;
  bool verified = false;
  std::size_t suspects = 0;
  Strings configs;
  std::vector<BlamedChange> changes;
  SWEEPD_FIELDS(commit1, commit2, author, subject, merged_by, packages, confidence, verified, suspects,
                configs, changes);
};

enum class SearchOutcome { kInconclusive, kNoChange, kFound };
constexpr auto names_of(SearchOutcome /*tag*/) { return std::array{"inconclusive", "no-change", "found"}; }

/// What is read back of result.json.
struct BisectionResult {
  SearchOutcome outcome = SearchOutcome::kInconclusive;
  std::string reason;
  double threshold = 0;
  std::vector<Blame> result;
  Strings unexplained;
  std::size_t runs = 0;
  std::size_t builds = 0;
  std::string end_version;
  SWEEPD_FIELDS(outcome, reason, threshold, result, unexplained, runs, builds, end_version);
};

/// In a sentence.
std::string bisection_answer(const BisectionResult& result);
/// In Markdown.
std::string bisection_report(const BisectionResult& result, std::int64_t run);

}  // namespace sweepd
