// How much work a harness says that it did. That is measured, so it is compared, and names no series.
#pragma once

#include <set>

#include <optional>
#include <span>
#include "results/stats/samples.hpp"

namespace sweepd {

// The keys of the facts that say how much work a record stands for.
constexpr const char* kInputLength = "input_len";    ///< The mean, in tokens.
constexpr const char* kOutputLength = "output_len";  ///< The same.
constexpr const char* kCompleted = "completed";      ///< Requests, where their number was set beforehand.
constexpr const char* kSuccessRate = "success_rate";

/// Stands before an amount of which only a round number was stored.
constexpr char kRounded = '~';

/// Amounts that differ by more than this factor are not one request's wobble, but different requests.
constexpr double kPlainlyDifferent = 1.45;

/// Nothing unless it is a positive number.
std::optional<double> parse_amount_of_work(std::string_view text);

/// Whether no wide gap parts these measured lengths.
bool are_one_length(const std::set<std::string>& lengths);

/// One round number for `length` and all of `lengths` that are close to it.
std::string nominal_length(const std::set<std::string>& lengths, const std::string& length);

/// Whether the metric says what became of the requests, and so does not rest on it.
bool counts_requests(const std::string& metric);

/// Adds a launch, by its stored settings.
void add_work(Work& work, const std::string& settings);

/// Of several runs, by the settings of each. Those may be null.
Work work_in(std::span<const std::string* const> settings);

struct WorkChange {
  /// "output_len (771, 1024)", for each amount that differs by more than its own variation.
  Strings amounts;
  /// The largest of those differences, as the logarithm of a ratio. Infinite for one that has no size.
  double size = 0;

  /// Whether it is enough to hide a real change.
  [[nodiscard]] bool is_large() const;
  /// Whether it may be the cause of a change of that size, which is a logarithm too.
  [[nodiscard]] bool may_explain(double change) const;
};

WorkChange change_of_work(const Work& before, const Work& after);

}  // namespace sweepd
