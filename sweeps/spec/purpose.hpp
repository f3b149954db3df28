#pragma once

#include <set>
#include <variant>

#include "sweeps/spec/bisect_spec.hpp"
#include "sweeps/spec/explain_spec.hpp"

namespace sweepd {

/// To measure a sweep as it is written.
struct MeasureSpec {};
/// To compare two versions of a repository, for `sweepctl ab`.
struct AbSpec {
  Strings edited;  ///< The files that the command names, and that differ between the sides.
};
/// Says that they differ, and what makes them alike.
std::string sentence_of_edits(const Strings& edited);
/// To hold result files that were measured elsewhere.
struct ImportSpec {};
/// To measure an alert's last good build beside its first bad one.
struct ConfirmSpec {
  std::set<SeriesKey> focus;  ///< The only series that count, each as focus_key() gives it.
};

/// How runs of one purpose differ from others. Code outside a purpose's own feature asks these, so that a new
/// purpose is one more row in purpose.cpp.
struct PurposeTraits {
  /// It measures the sweep itself, and so may be on a line.
  bool may_set_level = false;
  /// Later runs of its sweep may be compared with it, and it with earlier ones.
  bool is_comparable = true;
  /// Its launches are result files. Each may hold other benchmarks, and none can be run again.
  bool launches_are_files = false;
  /// It picks configs as it goes, and compares launches of different rounds. So a round is one launch, and
  /// tasks keep their order.
  bool compares_across_rounds = false;
  /// Its environments are made from the locks of earlier runs.
  bool replays_builds = false;
  /// Its launches run for their side effects, so their results may be broken, and mean little.
  bool ignores_results = false;
  /// It launches all that its jobs have, and not only what some question needs.
  bool runs_whole_jobs = false;
  /// What a user does to get some number of rounds, which stands for the braces.
  const char* how_to_get_rounds = "set 'repeat: {}'";
};

/// What a run is for.
struct Purpose {
  std::variant<MeasureSpec, AbSpec, ImportSpec, BisectSpec, ConfirmSpec, ExplainSpec> kind;
  std::int64_t alert = 0;  ///< The alert that it looks into, or 0.

  /// Null if it is of another kind.
  template <typename Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&kind);
  }
  template <typename Kind>
  [[nodiscard]] Kind* as() {
    return std::get_if<Kind>(&kind);
  }
  /// Throws if it is of another kind.
  template <typename Kind>
  [[nodiscard]] const Kind& get() const {
    return std::get<Kind>(kind);
  }

  [[nodiscard]] PurposeTraits traits() const;
  /// The run whose change it explains, or 0.
  [[nodiscard]] std::int64_t explained_run() const;
  /// The only benchmarks that it needs, by their full names. Empty for all.
  [[nodiscard]] Strings benchmarks() const;
  /// Whether it compares what jobs print, even those that do not make an answer of it.
  [[nodiscard]] bool compares_printed() const;
  /// What it tells each of its jobs.
  [[nodiscard]] Variables job_variables() const;
};

}  // namespace sweepd
