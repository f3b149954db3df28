#include "results/answers/files/question_table.hpp"

#include <algorithm>
#include <cmath>

#include "base/json.hpp"
#include "results/answers/content_hash.hpp"

namespace sweepd {

Answer answer_of_questions(std::string name, AnswerKind kind, std::vector<ScoredQuestion> questions) {
  std::ranges::sort(questions, {},
                    [](const ScoredQuestion& one) { return std::tie(one.id, one.value, one.response); });
  Answer answer{std::move(name), kind};
  Questions& table = answer.questions;
  double repeats = 0;
  for (const ScoredQuestion& one : questions) {
    if (!table.ids.empty() && table.ids.back() == one.id) {
      table.values.back() += (one.value - table.values.back()) / ++repeats;
      continue;
    }
    repeats = 1;
    table.ids.push_back(one.id);
    table.values.push_back(one.value);
    table.docs.push_back(one.doc);
    table.prompts.push_back(one.prompt);
    table.responses.push_back(one.response);
  }
  for (std::vector<std::uint32_t>* column : {&table.docs, &table.prompts, &table.responses}) {
    if (std::ranges::count(*column, 0) == std::ssize(*column)) column->clear();
  }
  const auto count = static_cast<double>(std::max<std::size_t>(table.ids.size(), 1));
  double sum = 0;
  double squares = 0;
  for (const double value : table.values) sum += value;
  for (const double value : table.values) squares += std::pow(value - sum / count, 2);
  answer.total = {sum / count, table.ids.size(), std::sqrt(squares / count)};
  answer.hash = content_hash(dump_json(table));
  return answer;
}

Answer answer_of_total(std::string name, const ScoreTotal& total, Better better) {
  return {.name = std::move(name),
          .kind = AnswerKind::kScore,
          .hash = content_hash(dump_json(total)),
          .total = total,
          .better = better};
}

std::optional<double> score_in(const Json& value) {
  // Beyond that, the sum of their squares is no number.
  constexpr double kLargest = 1e100;
  if (value.is_boolean()) return value == true ? 1 : 0;
  if (!value.is_number() || std::abs(value.get<double>()) > kLargest) return std::nullopt;
  return value.get<double>();
}

}  // namespace sweepd
