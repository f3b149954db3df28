#pragma once

// What passes between the submit host and a node, in an allocation's folder on the shared file system.
// Each file has one writer and appears by a rename, so no lock, pid or change notice has to cross hosts.

#include "runners/host/tuner.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// It holds secrets, so the node deletes it as it starts.
constexpr const char* kBatchFile = "batch.json";
constexpr const char* kNodeStatusFile = "status.json";
constexpr const char* kSlurmOutputFile = "slurm.out";

/// The attempts of one allocation. The folder of the Nth is named N, from 0.
struct Batch {
  int version = kStepVersion;
  TuneRequest tuning;
  int gpus = 0;  ///< How many of Slurm's to use, if the sweep names none.
  std::vector<StepSpec> steps;
  /// With GPU slots, for each step: a size, and which of the slots of that size. Steps whose slots follow
  /// each other upward run side by side.
  std::vector<std::pair<int, std::size_t>> slots;
  /// By the id of their step, which is the last part of an attempt's `service`.
  std::map<std::string, StepSpec> services;
  /// For the steps that are probes of a capacity, by their number: the variable that takes the load.
  std::map<std::size_t, std::string> load_variables;
};
SWEEPD_DECLARE_JSON(Batch);

/// A search has as many steps as it can need. Before each, the node waits for this file from the submit host,
/// which has the load, or is empty once the search has ended.
inline std::string load_file_name(std::size_t step) { return "load-" + std::to_string(step); }

inline std::string service_folder_name(const std::string& step) { return "service-" + step; }

struct NodeStatus {
  std::string node;
  std::string gpus;
  std::vector<std::pair<std::string, double>>
      slots;  ///< For each step that has finished: its cards, and how many were busy.
  StringMap fingerprint;
  Strings warnings;
  std::string obstacle;  ///< What it waits for, or gave up on.
  bool is_host_fault = false;
  std::string refusal;  ///< A setting that cannot be applied.
  std::size_t started = 0;
  /// Only these steps' records count. Slurm signals a job's own processes too, so the next one's may be
  /// false.
  std::size_t finished = 0;
  std::vector<std::size_t> suspended;
  bool is_done = false;
};
SWEEPD_DECLARE_JSON(NodeStatus);

}  // namespace sweepd
