#include "daemon/analysis/omissions.hpp"

#include <algorithm>

#include "base/json.hpp"

namespace sweepd {

void add_omissions(ComparisonSummary& summary, const std::map<std::string, ConfigSamples>& configs,
                   RunId run) {
  constexpr std::size_t kMostListed = 1000;
  std::vector<LeftOutView>& listed = summary.left_out;
  for (const auto& [config, samples] : configs) {
    for (const auto& [key, one] : samples.left_out) {
      summary.faults += one.is_fault ? one.count : 0;
      listed.push_back({{config, one.job, one.cell, parse_json(one.matrix)},
                        run,
                        one.benchmark,
                        one.variant,
                        one.metric,
                        one.file,
                        one.reason,
                        one.is_fault,
                        one.count,
                        one.launches});
    }
  }
  std::ranges::stable_partition(listed, &LeftOutView::is_fault);
  listed.resize(std::min(listed.size(), kMostListed));
}

Strings unmatched_rules_of(Store& store, RunId run, const RunSpec& spec) {
  if (!spec.purpose.traits().runs_whole_jobs) return {};
  Strings sentences;
  for (const JobSpec& job : spec.jobs) {
    if (!job.rules.names_anything() || job.is_partial) continue;
    const NamesOfJob names = store.settings.names_of(run, job.name);
    if (!names.metrics.empty()) append(sentences, unmatched_rules(job.name, job.rules, names));
  }
  return sentences;
}

}  // namespace sweepd
