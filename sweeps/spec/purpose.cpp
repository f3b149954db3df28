#include "sweeps/spec/purpose.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

PurposeTraits traits_of(const MeasureSpec& /*kind*/) {
  return {.may_set_level = true, .runs_whole_jobs = true};
}

PurposeTraits traits_of(const AbSpec& /*kind*/) {
  return {.runs_whole_jobs = true, .how_to_get_rounds = "give --rounds {}"};
}

PurposeTraits traits_of(const ImportSpec& /*kind*/) {
  return {.may_set_level = true,
          .launches_are_files = true,
          .how_to_get_rounds = "import {} launches of each side"};
}

PurposeTraits traits_of(const BisectSpec& /*kind*/) {
  return {.is_comparable = false, .compares_across_rounds = true};
}

PurposeTraits traits_of(const ConfirmSpec& /*kind*/) { return {.replays_builds = true}; }

PurposeTraits traits_of(const ExplainSpec& /*kind*/) {
  return {.replays_builds = true, .ignores_results = true};
}

}  // namespace

PurposeTraits Purpose::traits() const {
  return std::visit([](const auto& one) { return traits_of(one); }, kind);
}

std::int64_t Purpose::explained_run() const {
  const auto* subject = as<ExplainSpec>();
  return subject == nullptr ? 0 : subject->of_run;
}

std::string sentence_of_edits(const Strings& edited) {
  Path common = edited.at(0);
  for (const std::string& file : edited) {
    while (!common.empty() && !is_within(file, common)) common = common.parent_path();
  }
  return formatted(
      "{} {} between the sides, so they may not run the same benchmark; '--same {}' makes them alike.",
      one_line(join_some(edited, 2), 300), edited.size() == 1 ? "differs" : "differ",
      one_line(shell_word(common.empty() ? edited.front() : common.string()), 200));
}

Strings Purpose::benchmarks() const {
  std::vector<SeriesKey> series;
  if (const auto* search = as<BisectSpec>(); search != nullptr && search->answers.empty())
    series.assign(search->followed.begin(), search->followed.end());
  if (const auto* subject = as<ExplainSpec>()) series = {subject->series};
  std::set<std::string> names;
  for (const SeriesKey& key : series) {
    // The job's own cost is that of all its benchmarks.
    if (key.benchmark == key.job) return {};
    names.insert(key.benchmark);
  }
  return {names.begin(), names.end()};
}

bool Purpose::compares_printed() const {
  const auto* search = as<BisectSpec>();
  if (search == nullptr) return as<AbSpec>() != nullptr;
  return std::ranges::count(search->answers, kPrintedAnswer, &FollowedAnswer::name) > 0;
}

Variables Purpose::job_variables() const {
  const auto* search = as<BisectSpec>();
  return search == nullptr ? Variables() : test_variables(*search);
}

}  // namespace sweepd
