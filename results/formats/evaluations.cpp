#include "results/formats/evaluations.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

bool is_run_eval(const Json& record) {
  return member(record, "score").is_number() && record.contains("score:std");
}

bool is_sgl_eval(const Json& record) {
  return member(member(record, "aggregate"), "score").is_number() && record.contains("num_examples");
}

bool is_gsm8k_eval(const Json& record) {
  return member(record, "accuracy").is_number() && record.contains("invalid_rate") &&
         record.contains("num_questions");
}

std::size_t count_in(const Json& value) { return value.is_number_unsigned() ? value.get<std::size_t>() : 0; }

/// Of questions that are each right or wrong. No score between 0 and 1 can spread more.
ScoreTotal total_of_share(double share, std::size_t count) {
  if (share < 0 || share > 1) return {share, count};
  return {share, count, std::sqrt(share * (1 - share))};
}

/// The fewest questions that can give that share. 0 if it is no plain fraction.
std::size_t least_count_for(double share) {
  constexpr std::size_t kMost = 100'000;
  for (std::size_t count = 1; count <= kMost; ++count) {
    const double right = share * static_cast<double>(count);
    if (std::abs(right - std::round(right)) < 1e-9) return count;
  }
  return 0;
}

std::vector<NamedTotal> totals_of_lm_eval(const Json& record) {
  std::vector<NamedTotal> totals;
  for (const auto& [task, figures] : record.at("results").get_ref<const Json::object_t&>()) {
    for (const auto& item : figures.items()) {
      const std::string& key = item.key();
      const std::string metric = key.substr(0, key.find(','));
      if (!figures.is_object() || metric == key || metric.ends_with("_stderr") || !item.value().is_number())
        continue;
      ScoreTotal total{item.value().get<double>()};
      for (const Json* count : {&member(member(figures, "sample_count"), key.c_str()),
                                &member(member(member(record, "n-samples"), task.c_str()), "effective"),
                                &member(figures, "sample_len")}) {
        if (total.count == 0) total.count = count_in(*count);
      }
      // Without a count, the error stands for the spread of one question.
      if (const Json& error = member(figures, (metric + "_stderr" + key.substr(metric.size())).c_str());
          error.is_number())
        total.spread =
            error.get<double>() * std::sqrt(static_cast<double>(std::max<std::size_t>(total.count, 1)));
      const Json& is_higher =
          member(member(member(record, "higher_is_better"), task.c_str()), metric.c_str());
      totals.push_back({task, key, total, direction_of_score(metric)});
      if (is_higher.is_boolean()) totals.back().better = is_higher == true ? Better::kHigher : Better::kLower;
    }
  }
  return totals;
}

/// A launch's scores are alike however few questions stand behind them, so the test of launches would call
/// any flip a regression. That is why they are not main.
void add_totals(const Json& record, const ReaderContext& context) {
  for (const NamedTotal& one : totals_in(record, context.stem))
    context.readings.add_number({one.task, one.metric, 0, "", one.better, false}, one.total.value);
}

/// With the harness's own timings.
void add_totals_and_times(const Json& record, const ReaderContext& context) {
  add_totals(record, context);
  const std::string task = totals_in(record, context.stem).front().task;
  for (const Measurement& figure : {Measurement{task, "latency", 0, "s", Better::kLower, false},
                                    {task, "latency_seconds", 0, "s", Better::kLower, false},
                                    {task, "invalid_rate", 0, "", Better::kLower, false},
                                    {task, "tokens_per_second", 0, "tokens/s", Better::kHigher, false},
                                    {task, "output_throughput_tps", 0, "tokens/s", Better::kHigher, false}}) {
    if (const Json& value = member(record, figure.metric.c_str()); value.is_number())
      context.readings.add(figure, value);
  }
}

void pass_over_sample(const Json& /*record*/, const ReaderContext& context) {
  if (context.readings.left_out.entries().empty())
    context.readings.pass_over("", "its questions are compared as answers");
}

}  // namespace

const JsonFormat kLmEvalFormat{"lm-eval", is_lm_eval_results, add_totals};
const JsonFormat kLmEvalSamplesFormat{"lm-eval-samples", is_lm_eval_sample, pass_over_sample};
const JsonFormat kRunEvalFormat{"sglang-run-eval", is_run_eval, add_totals_and_times};
const JsonFormat kSglEvalFormat{"sgl-eval", is_sgl_eval, add_totals_and_times};
const JsonFormat kGsm8kEvalFormat{"vllm-gsm8k", is_gsm8k_eval, add_totals_and_times};

bool is_lm_eval_results(const Json& record) {
  return member(record, "results").is_object() &&
         (record.contains("n-shot") || record.contains("higher_is_better"));
}

bool is_lm_eval_sample(const Json& record) {
  return record.contains("doc_id") && record.contains("filtered_resps");
}

bool is_named_by_lm_eval(const Path& file) {
  const std::string name = file.filename();
  return matches_name("samples_*_20*T*.json*", name) || matches_name("results_20*T*.json", name);
}

std::vector<NamedTotal> totals_in(const Json& record, const std::string& stem) {
  if (is_lm_eval_results(record)) return totals_of_lm_eval(record);
  if (is_gsm8k_eval(record))
    return {{"gsm8k", "accuracy",
             total_of_share(record.at("accuracy").get<double>(), count_in(record.at("num_questions")))}};
  if (is_sgl_eval(record))
    return {{text_member(record, "name", "eval"), "score",
             total_of_share(record.at("aggregate").at("score").get<double>(),
                            count_in(record.at("num_examples")))}};
  if (!is_run_eval(record)) return {};
  // It is named TASK_MODEL.json, and has no count.
  const double score = record.at("score").get<double>();
  ScoreTotal total = total_of_share(score, least_count_for(score));
  total.is_count_least = true;
  return {{stem.substr(0, stem.find('_')), "score", total}};
}

Better direction_of_score(const std::string& metric) {
  const bool is_cost = has_any_word(words_of_name(metric),
                                    {"perplexity", "bits", "brier", "ter", "wer", "cer", "loss", "error"});
  return is_cost ? Better::kLower : Better::kHigher;
}

bool has_only_scores(std::string_view format) {
  return is_one_of(format, {kLmEvalFormat.name, kLmEvalSamplesFormat.name, kRunEvalFormat.name,
                            kSglEvalFormat.name, kGsm8kEvalFormat.name});
}

bool may_have_answers(std::string_view format) {
  return has_only_scores(format) || is_one_of(format, {kVllmServeFormat.name, kSglangFormat.name});
}

}  // namespace sweepd
