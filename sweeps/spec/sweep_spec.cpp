#include "sweeps/spec/sweep_spec.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

template <typename Named>
const Named& find_named(const std::vector<Named>& list, const std::string& name, std::string_view kind) {
  Strings names;
  for (const Named& item : list) {
    if (item.name == name) return item;
  }
  for (const Named& item : list) names.push_back(item.name);
  fail(Fault::kInput, "the run has no {} '{}'; {}", kind, name, suggest(name, names));
}

}  // namespace

std::set<int> Workload::slot_sizes() const {
  std::set<int> sizes;
  for (const JobSpec& one : jobs) {
    const std::size_t differing = one.gpus_key.empty() ? 1 : one.cells.size();
    for (std::size_t cell = 0; cell < differing; ++cell) sizes.insert(gpus_per_task(one, cell));
  }
  return sizes == std::set{kAllGpus} ? std::set<int>() : sizes;
}

int Workload::cards_of_allocation() const {
  const auto named = static_cast<int>(machine.gpus.size());
  const bool takes_all = machine.gpus.empty() || machine.gpus.front() == "all";
  return takes_all ? std::max(slurm.value().gpus, named) : named;
}

Strings Workload::jobs_after(const std::string& name) const {
  Strings later;
  bool is_past = false;
  for (const JobSpec& one : jobs) {
    if (is_past) later.push_back(one.name);
    is_past |= one.name == name;
  }
  return later;
}

Strings Workload::races() const {
  Strings names;
  for (const JobSpec& one : jobs) {
    if (one.best) names.push_back(one.name);
  }
  return names;
}

const Config& Experiment::config(const std::string& name) const {
  return find_named(configs, name, "config");
}

const JobSpec& Workload::job(const std::string& name) const { return find_named(jobs, name, "job"); }

}  // namespace sweepd
