#include "daemon/analysis/past.hpp"

#include <algorithm>
#include <functional>

namespace sweepd {
namespace {

/// Goes back through a sweep's earlier runs, once for each kind that may make up a past.
class PastFinder {
 public:
  PastFinder(Store& store, const RunRow& run, std::size_t most)
      : store_(store), most_(most), needs_baseline_(may_be_baseline(store.runs.spec(run.id))) {
    if (most > 0 || needs_baseline_) earlier_ = store.runs.of_sweep(run.sweep_identity(), INT32_MAX);
    std::erase_if(earlier_, [&](const RunRow& other) { return other.place >= run.place; });
  }

  /// Takes from the runs that `counts` accepts whatever the past still lacks.
  void consider(const std::function<bool(const RunRow&)>& counts) {
    const bool needs_runs = past.runs.empty();
    for (auto run = earlier_.rbegin(); run != earlier_.rend(); ++run) {
      const bool lacks_runs = needs_runs && past.runs.size() < most_;
      const bool lacks_baseline = needs_baseline_ && !past.baseline;
      if (!lacks_runs && !lacks_baseline) break;
      if (run->state == RunState::kCancelled || !counts(*run)) continue;
      if (lacks_runs) past.runs.push_back(*run);
      if (lacks_baseline && is_baseline(*run)) past.baseline = run->id;
    }
    if (needs_runs) std::ranges::reverse(past.runs);
  }

  bool is_comparable_and_no_pull_request(const RunRow& run) {
    if (run.line) return true;
    const std::optional<RunSpec> spec = spec_of(run);
    return spec && spec->purpose.traits().is_comparable && !spec->origin.is_pull_request();
  }

  Past past;

 private:
  static bool may_be_baseline(const RunSpec& spec) {
    return spec.has_one_config() && spec.purpose.traits().is_comparable;
  }

  bool is_baseline(const RunRow& run) {
    if (run.state != RunState::kSucceeded) return false;
    const std::optional<RunSpec> spec = spec_of(run);
    return spec && may_be_baseline(*spec) && store_.measurements.any_of_run(run.id);
  }

  /// Nothing once very many have been read, which bounds the search in a sweep of any age.
  std::optional<RunSpec> spec_of(const RunRow& run) {
    constexpr std::size_t kMostPassedOver = 2000;
    if (++specs_read_ > most_ + kMostPassedOver) return std::nullopt;
    return store_.runs.spec(run.id);
  }

  Store& store_;
  std::size_t most_;
  bool needs_baseline_;
  std::vector<RunRow> earlier_;
  std::size_t specs_read_ = 0;
};

}  // namespace

Past past_of(Store& store, const RunRow& run, std::size_t most) {
  PastFinder finder(store, run, most);
  if (run.line) finder.consider([&](const RunRow& other) { return other.line == run.line; });
  finder.past.is_of_own_line = !finder.past.runs.empty();
  if (run.line != "") finder.consider([](const RunRow& other) { return other.line == ""; });
  finder.consider([&](const RunRow& other) { return finder.is_comparable_and_no_pull_request(other); });
  return finder.past;
}

Past past_for_gate(Store& store, const RunRow& run, std::size_t most) {
  constexpr std::size_t kRunsOfOwnLevel = 10;
  Past own = past_of(store, run, std::max(most, kRunsOfOwnLevel));
  const bool is_young_branch = own.is_of_own_line && run.line != "" && own.runs.size() < kRunsOfOwnLevel &&
                               !store.runs.spec(run.id).names_its_branch();
  keep_last(own.runs, most);
  if (!is_young_branch) return own;
  PastFinder finder(store, run, most);
  finder.consider([](const RunRow& other) { return other.line == ""; });
  return finder.past.baseline ? finder.past : own;
}

}  // namespace sweepd
