#pragma once

#include <optional>

#include "results/formats/figures.hpp"

namespace sweepd {

/// What became of the requests of one load. Each is absent where the file does not say.
struct Requests {
  std::optional<double> succeeded;
  std::optional<double> failed;
  std::optional<double> input_length;  ///< The mean, in tokens.
  std::optional<double> output_length;
  /// Whether it was to send a number of them, and not to go on for a time.
  bool is_count_fixed = false;

  [[nodiscard]] std::optional<double> error_rate() const;
  /// Empty unless the load's other figures mean nothing.
  [[nodiscard]] std::string failure() const { return succeeded == 0.0 ? "no request succeeded" : ""; }

  void note_work(Settings& settings) const;
};

/// Nothing unless it is a number, and not below zero.
std::optional<double> amount_in(const Json& value);

/// As vLLM and SGLang count them.
Requests requests_of_vllm(const Json& record);

}  // namespace sweepd
