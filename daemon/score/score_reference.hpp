#pragma once

#include "results/scores/torchbench_score.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// From the files that `score` names, or else from the TorchBench checkout.
TorchBenchReference read_score_reference(const ScoreSpec& score, const Path& checkout);
/// From a table with the columns model, category and domain; or, without one, from each model's source.
std::map<std::string, ModelKind> read_model_kinds(const Path& table, const Path& checkout);

}  // namespace sweepd
