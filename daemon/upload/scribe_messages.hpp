#pragma once

// TorchBench's messages to Scribe, each as the JSON text that goes into an envelope.

#include "results/scores/torchbench_score.hpp"

namespace sweepd {

struct ScribeContext {
  const Json& result;  ///< A file of pytest-benchmark.
  std::int64_t time = 0;
  bool is_partial = false;
};

/// For each test its statistics, then its first 100 rounds. Throws an input error if the file lacks a field.
Strings scribe_test_messages(const ScribeContext& context);
/// Of either version. A score without a value is left out.
std::string scribe_score_message(const ScribeContext& context, const TorchBenchScore& score);
/// The value of the form's field `logs`.
std::string scribe_envelopes(const Strings& messages);

}  // namespace sweepd
