#include "sweeps/spec/purpose.hpp"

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

Variables Purpose::job_variables() const {
  const auto* search = as<BisectSpec>();
  return search == nullptr ? Variables() : test_variables(*search);
}

}  // namespace sweepd
