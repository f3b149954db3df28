#include "results/answers/files/score_files.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/answers/content_hash.hpp"
#include "results/formats/lenient_json.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

/// vLLM gives its requests no ids, so they are paired by position, and known by the length of their prompts.
std::vector<ScoredQuestion> requests_in(const Json& record) {
  const Json& lengths = member(record, "input_lens");
  std::vector<ScoredQuestion> requests;
  for (const Json& item : record.at("generated_texts")) {
    const std::size_t at = requests.size();
    const std::string text = item.is_string() ? item.get<std::string>() : "";
    requests.push_back(
        {.id = std::to_string(at),
         .value = text.empty() ? 0.0 : 1.0,
         .doc = lengths.is_array() && at < lengths.size() ? short_hash(dump_json(lengths[at])) : 0,
         .response = short_hash(text)});
  }
  return requests;
}

bool is_scored_line(const Json& record) {
  return record.contains("id") && record.at("id").is_primitive() && record.contains("score");
}

}  // namespace

void ScoreFiles::count_questions(std::size_t more) {
  questions_ += more;
  if (questions_ > kMaxQuestions)
    fail(Fault::kInput, "one launch has more questions than the limit of {}; split the job", kMaxQuestions);
}

bool ScoreFiles::add_record(const Path& name, const Json& record) {
  if (is_lm_eval_sample(record)) {
    count_questions(1);
    calls_[call_of_lm_eval(name)].add_sample(record, name.stem());
  } else if (is_lm_eval_results(record)) {
    calls_[call_of_lm_eval(name)].add_results(record);
  } else if (member(record, "generated_texts").is_array()) {
    count_questions(record.at("generated_texts").size());
    generated_.push_back(answer_of_questions("generated_texts", AnswerKind::kGenerated, requests_in(record)));
    loads_.emplace_back();
    for (const char* key : {"request_rate", "max_concurrency"})
      add_to_variant(loads_.back(), key, member(record, key));
  } else {
    const std::vector<NamedTotal> totals = totals_in(record, name.stem());
    for (const NamedTotal& one : totals)
      others_.push_back(answer_of_total(one.task + " " + one.metric, one.total, one.better));
    return !totals.empty();
  }
  return true;
}

bool ScoreFiles::add(const Path& name, std::string_view text) {
  // This spares parsing the large files of a serving benchmark that has saved no texts.
  if (!contains_any(text, {"\"doc_id\"", "\"results\"", "\"generated_texts\"", "\"score\"", "\"accuracy\""}))
    return false;
  // A list of ids and scores is more likely the hits of a search than a quiz.
  const bool is_of_lines = !trim(text).starts_with('[');
  bool has_any = false;
  std::size_t records = 0;
  std::size_t scored_lines = 0;
  std::vector<ScoredQuestion> scored;
  for_each_json_record(text, [&](const Json& record) {
    ++records;
    if (!record.is_object()) return;
    if (!is_of_lines || !is_scored_line(record)) {
      has_any |= add_record(name, record);
      return;
    }
    ++scored_lines;
    count_questions(1);
    const Json& score = record.at("score");
    const auto value = score.is_string() ? parse_number(trim(score.get<std::string>())) : score_in(score);
    if (value && score_in(*value))
      scored.push_back({.id = text_member(record, "id"),
                        .value = *value,
                        .response = record.size() > 2 ? short_hash(dump_json(record)) : 0});
  });
  // A single record says nothing of the noise of its score, and is compared as any other JSON.
  if (scored.empty() || scored_lines < 2) return has_any;
  Answer& answer = others_.emplace_back(answer_of_questions(name, AnswerKind::kScore, std::move(scored)));
  if (scored_lines < records)
    answer.remark = formatted("{} without an id and a score", count_of(records - scored_lines, "line"));
  return true;
}

std::vector<Answer> ScoreFiles::answers() const {
  std::vector<Answer> all = others_;
  for (const auto& [date, call] : calls_) append(all, call.answers());
  for (std::size_t at = 0; at < generated_.size(); ++at) {
    all.push_back(generated_[at]);
    if (generated_.size() > 1 && !loads_[at].empty()) all.back().name += " [" + loads_[at] + "]";
  }
  return all;
}

}  // namespace sweepd
