// The totals that harnesses of accuracy save: lm-eval, SGLang's run_eval and sgl-eval, and vLLM's gsm8k_eval.
#pragma once

#include "results/answers/answer.hpp"

namespace sweepd {

struct NamedTotal {
  std::string task;
  std::string metric;  ///< lm-eval's has its filter: "exact_match,strict-match".
  ScoreTotal total;
  Better better = Better::kHigher;
};

/// None for a record of any other kind. `stem` is of its file.
std::vector<NamedTotal> totals_in(const Json& record, const std::string& stem);

bool is_lm_eval_results(const Json& record);
bool is_lm_eval_sample(const Json& record);

bool is_named_by_lm_eval(const Path& file);

/// For a metric whose harness does not say.
Better direction_of_score(const std::string& metric);

/// Whether files of that format have nothing but scores. Those are judged as answers, and not as figures.
bool has_only_scores(std::string_view format);
bool may_have_answers(std::string_view format);

}  // namespace sweepd
