#pragma once

#include <functional>

#include "sweeps/spec/extraction.hpp"

namespace sweepd {

/// Gets each value that a rule finds, as a record of sweepd's own format.
using RecordSink = std::function<void(const Json& record)>;

/// Turns one rule's matches into records.
class RuleMatches {
 public:
  static constexpr std::size_t kMostMatches = 1'000'000;

  RuleMatches(ExtractRule rule, std::string job, RecordSink sink)
      : rule_(std::move(rule)), job_(std::move(job)), sink_(std::move(sink)) {}

  /// `named` has what else the match gave, such as its benchmark.
  void add(const StringMap& named, const Json& value);
  [[nodiscard]] bool is_empty() const { return matches_ == 0; }
  [[nodiscard]] bool is_full() const { return matches_ > kMostMatches; }
  /// Empty if it gave values. `hint` says what there was instead of a match.
  [[nodiscard]] std::string problem(const std::string& hint) const;

 private:
  ExtractRule rule_;
  std::string job_;
  RecordSink sink_;
  std::map<Strings, int> skipped_;
  std::size_t matches_ = 0;
};

}  // namespace sweepd
