#include "results/answers/answer.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

bool is_whole(const Questions& questions) {
  const auto fits = [&](const std::vector<std::uint32_t>& column) {
    return column.empty() || column.size() == questions.ids.size();
  };
  return questions.values.size() == questions.ids.size() && fits(questions.docs) && fits(questions.prompts) &&
         fits(questions.responses);
}

}  // namespace

SWEEPD_DEFINE_JSON(Questions, ids, values, docs, prompts, responses);
SWEEPD_DEFINE_JSON(ScoreTotal, value, count, spread, is_count_least);

// Each kind has only its own keys, since a launch may have thousands of answers.
void to_json(Json& json, const Answer& value) {
  json = {{"name", value.name}, {"kind", value.kind}, {"hash", value.hash}};
  if (!value.remark.empty()) json["remark"] = value.remark;
  if (value.kind == AnswerKind::kArray)
    json.update({{"type", value.type}, {"shape", value.shape}, {"size", value.size}});
  if (value.is_of_questions())
    json.update({{"questions", value.questions}, {"total", value.total}, {"better", value.better}});
}

void from_json(const Json& json, Answer& value) {
  read_field(json, "name", value.name);
  read_field(json, "kind", value.kind);
  read_field(json, "hash", value.hash);
  read_field(json, "remark", value.remark);
  read_field(json, "type", value.type);
  read_field(json, "shape", value.shape);
  read_field(json, "size", value.size);
  read_field(json, "questions", value.questions);
  read_field(json, "total", value.total);
  read_field(json, "better", value.better);
  // It came from a process that its user can tamper with, and the hash becomes a file's name.
  if (!is_whole(value.questions) || value.hash.find_first_not_of("0123456789abcdef") != std::string::npos)
    value = {.name = value.name, .remark = "its record is damaged"};
}

std::string shown_shape(const ArrayShape& shape) {
  Strings sizes;
  for (const std::uint64_t size : shape) sizes.push_back(std::to_string(size));
  return "(" + join(sizes, ", ") + ")";
}

}  // namespace sweepd
