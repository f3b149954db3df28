#include "results/answers/files/lm_eval.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/answers/content_hash.hpp"

namespace sweepd {
namespace {

const RE2& date_in_name() {
  static const RE2 date(R"(_(\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?))");
  return date;
}

std::uint32_t hash_of_member(const Json& record, const char* key) {
  return record.contains(key) ? short_hash(dump_json(record.at(key))) : 0;
}

/// Null for a task of log-likelihoods, where each response is a list.
const Json* generated_text_in(const Json& responses) {
  const bool is_text = responses.is_array() && responses.size() == 1 && responses[0].is_array() &&
                       !responses[0].empty() && responses[0][0].is_string();
  if (!is_text) return nullptr;
  const Json& draws = responses[0];
  const bool is_likelihood = draws.size() == 2 && (draws[1] == "True" || draws[1] == "False");
  return is_likelihood ? nullptr : &draws[0];
}

/// Adds the score to `answers`, as questions if the total is their mean.
void add_score(const std::string& name, std::vector<ScoredQuestion> questions, const NamedTotal* stated,
               std::vector<Answer>& answers) {
  Answer answer = answer_of_questions(name, AnswerKind::kScore, std::move(questions));
  if (stated == nullptr) {
    // A sample's "perplexity" is its log-likelihood.
    if (!contains(name, "perplexity")) answer.better = direction_of_score(name.substr(name.rfind(' ') + 1));
    return answers.push_back(std::move(answer));
  }
  const ScoreTotal& total = stated->total;
  answer.better = stated->better;
  if (total.count != 0 && total.count != answer.total.count) {
    answer.remark = formatted("the results file counts {} questions, and the samples score {}", total.count,
                              answer.total.count);
    answers.push_back(answer_of_total(name + " total", total, stated->better));
  } else if (std::abs(total.value - answer.total.value) > 1e-6 * (1 + std::abs(total.value))) {
    answer = answer_of_total(name, total, stated->better);
  }
  answers.push_back(std::move(answer));
}

}  // namespace

std::string call_of_lm_eval(const Path& file) {
  std::string date;
  RE2::PartialMatch(file.filename().string(), date_in_name(), &date);
  return date.empty() ? file.parent_path().string() : date;
}

void LmEvalCall::add_results(const Json& record) {
  append(totals_, totals_in(record, ""));
  for (const auto& group : member(record, "group_subtasks").items()) {
    for (const Json& task : group.value()) {
      if (task.is_string()) subtasks_[group.key()].push_back(task.get<std::string>());
    }
  }
  for (const auto& config : member(record, "configs").items()) {
    for (const Json& filter : member(config.value(), "filter_list"))
      filters_[config.key()].push_back(text_member(filter, "name"));
  }
}

void LmEvalCall::add_sample(const Json& record, const std::string& stem) {
  Samples& samples = samples_[stem];
  const Json& responses = member(record, "resps");
  ScoredQuestion question{text_member(record, "doc_id"), 0, hash_of_member(record, "doc_hash"),
                          hash_of_member(record, "prompt_hash"), hash_of_member(record, "resps")};
  const std::size_t repeat = samples.repeats[question.id]++;
  ByMetric& metrics = samples.by_filter[text_member(record, "filter", formatted("#{}", repeat))];
  const Json& named = member(record, "metrics");
  for (const auto& [key, value] : record.get_ref<const Json::object_t&>()) {
    const bool is_metric = named.is_array() ? std::count(named.begin(), named.end(), key) > 0
                                            : !is_one_of(key, {"doc_id", "doc", "target"});
    const std::optional<double> score = is_metric ? score_in(value) : std::nullopt;
    question.value = score.value_or(0);
    if (score) metrics[key].push_back(question);
  }
  // Its response is a log-likelihood, written as a text.
  const bool is_of_perplexity = record.contains("word_perplexity") || record.contains("bits_per_byte");
  if (const Json* text = repeat == 0 && !is_of_perplexity ? generated_text_in(responses) : nullptr) {
    question.value = text->get_ref<const std::string&>().empty() ? 0 : 1;
    samples.texts.push_back(question);
  }
}

// The model's name and the date differ between launches. Up to 0.4.2, a file was named ARGUMENTS_TASK.
std::string LmEvalCall::task_of(const std::string& stem) const {
  constexpr std::string_view kPrefix = "samples_";
  std::string name = stem;
  RE2::Replace(&name, date_in_name(), "");
  if (name.starts_with(kPrefix)) return name.substr(kPrefix.size());
  std::string longest;
  for (const NamedTotal& total : totals_) {
    if (name.ends_with(total.task) && total.task.size() > longest.size()) longest = total.task;
  }
  if (!longest.empty()) return longest;
  return samples_.size() == 1 ? "samples" : name;
}

std::string LmEvalCall::filter_named(const std::string& task, const std::string& filter,
                                     std::size_t filters) const {
  const auto number = filter.starts_with('#') ? parse_integer(filter.substr(1)) : std::nullopt;
  if (!number) return filter;
  const auto known = filters_.find(task);
  if (known != filters_.end() && *number >= 0 && *number < std::ssize(known->second))
    return known->second[static_cast<std::size_t>(*number)];
  return filters == 1 ? "none" : formatted("filter-{}", *number + 1);
}

// Only a group has enough questions to show a small loss in each of its many subtasks.
void LmEvalCall::add_group(const std::string& group, std::map<std::string, ByMetric>& tasks,
                           std::set<std::string>& seen) const {
  const auto members = subtasks_.find(group);
  if (members == subtasks_.end() || tasks.contains(group) || !seen.insert(group).second) return;
  ByMetric pooled;
  for (const std::string& task : members->second) {
    add_group(task, tasks, seen);
    for (const NamedTotal& total : totals_) {
      if (total.task != group || !tasks.contains(task) || !tasks.at(task).contains(total.metric)) continue;
      for (ScoredQuestion question : tasks.at(task).at(total.metric)) {
        question.id = task + "/" + question.id;
        pooled[total.metric].push_back(std::move(question));
      }
    }
  }
  if (!pooled.empty()) tasks[group] = std::move(pooled);
}

std::map<std::string, LmEvalCall::ByMetric> LmEvalCall::questions() const {
  std::map<std::string, ByMetric> tasks;
  for (const auto& [stem, samples] : samples_) {
    const std::string task = task_of(stem);
    for (const auto& [filter, metrics] : samples.by_filter) {
      for (const auto& [metric, scored] : metrics)
        append(tasks[task][metric + "," + filter_named(task, filter, samples.by_filter.size())], scored);
    }
  }
  std::set<std::string> seen;
  for (const auto& [group, members] : subtasks_) add_group(group, tasks, seen);
  return tasks;
}

std::vector<Answer> LmEvalCall::answers() const {
  std::vector<Answer> answers;
  std::map<std::string, const NamedTotal*> stated;
  for (const NamedTotal& total : totals_) stated[total.task + " " + total.metric] = &total;
  for (auto& [task, metrics] : questions()) {
    for (auto& [metric, scored] : metrics) {
      const std::string name = formatted("{} {}", task, metric);
      const auto total = stated.extract(name);
      add_score(name, std::move(scored), total ? total.mapped() : nullptr, answers);
    }
  }
  for (const auto& [name, total] : stated)
    answers.push_back(answer_of_total(name, total->total, total->better));
  for (const auto& [stem, samples] : samples_) {
    if (!samples.texts.empty())
      answers.push_back(answer_of_questions(task_of(stem) + " texts", AnswerKind::kGenerated, samples.texts));
  }
  return answers;
}

}  // namespace sweepd
