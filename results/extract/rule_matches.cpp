#include "results/extract/rule_matches.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// Another figure of the same line, such as a loss, would give each match a series of its own.
bool is_reading(const std::string& key, const std::string& text) {
  const Strings words = words_of_name(key);
  return parse_number(text) &&
         (has_many_decimals(text) || std::ranges::any_of(words, [](const std::string& word) {
            return is_one_of(word, {"time", "elapsed", "eta", "loss"});
          }));
}

}  // namespace

bool tells_repeats_apart(const std::string& key) {
  Strings words = words_of_name(key);
  if (words.size() > 1 && is_one_of(words.back(), {"number", "num", "no", "idx", "index", "id"}))
    words.pop_back();
  const auto is_amount = [](const std::string& word) {
    return is_one_of(word, {"num", "n", "max", "min", "warmup", "per"});
  };
  return words.empty() ||
         (std::ranges::none_of(words, is_amount) &&
          is_one_of(words.back(),
                    {"i",         "idx",        "index",     "step",    "epoch",  "it",         "iter",
                     "iters",     "iterations", "iteration", "rep",     "repeat", "repetition", "run",
                     "round",     "trial",      "sample",    "attempt", "seed",   "pid",        "time",
                     "timestamp", "ts",         "date",      "datetime"}));
}

std::string RuleMatches::plain_number(std::string_view text) {
  text = trim(text);
  // The end of its sentence.
  if (text.ends_with('.') || text.ends_with(',')) text.remove_suffix(1);
  try {
    return numbers_.plain(text).value_or(std::string(text));
  } catch (const Error& error) {
    if (ambiguity_.empty()) ambiguity_ = error.what();
    return "";
  }
}

void RuleMatches::add(const StringMap& named, const Json& value) {
  if (++matches_ > kMostMatches) return;
  Json record{{"benchmark", rule_.benchmark.empty() ? job_ : rule_.benchmark},
              {"metric", rule_.metric.empty() ? "value" : rule_.metric},
              {"unit", rule_.unit}};
  if (rule_.better) record["better"] = *rule_.better;
  if (!file_.empty()) record["file"] = file_;
  Strings series{"", file_};
  for (const auto& [key, text] : named) {
    const bool is_chosen = choices_.varies(key);
    if (trim(text).empty() || (!is_chosen && tells_repeats_apart(key))) continue;
    const bool is_group =
        rule_.path.empty() && !is_one_of(key, {"benchmark", "metric", "unit", "better", "value"});
    if (is_group && !is_chosen && is_reading(key, text)) continue;
    if (is_group) {
      record[kGroupsKey][key] = trim(text);
    } else {
      record[key] = trim(text);
    }
    if (!is_one_of(key, {"value", "unit"})) series.push_back(text);
  }
  record["value"] = value.is_string() ? Json(plain_number(value.get_ref<const std::string&>())) : value;
  last_text_ = record["value"].is_string() ? text_member(record, "value") : dump_json(value);
  has_number_ |= std::isfinite(parse_number(last_text_).value_or(NAN));
  if (rule_.skip > 0) {
    series.front() = text_member(record, "benchmark");
    int& skipped = skipped_[series];
    if (skipped++ < rule_.skip) return;
  }

  sink_(record);
}

std::string RuleMatches::quote(std::string_view text, std::size_t limit) const {
  return one_line(masker_.mask(text), limit);
}

void RuleMatches::note_split(std::string_view line) {
  if (split_line_.empty()) split_line_ = quote(line, 100);
}

std::string RuleMatches::problem(const std::string& hint) const {
  const std::string name = formatted("extract: '{}'", one_line(rule_.regex + rule_.path, 100));
  if (is_full())
    return formatted("{} matches more often than the limit of {}; narrow it", name, kMostMatches);
  if (is_empty())
    return formatted("{} found nothing in {}; {}", name,
                     rule_.file.empty() ? "the output" : one_line(rule_.file), hint);
  if (!split_line_.empty())
    return formatted(
        R"({} takes only a part of the number in '{}'; let it take all, as [\d.,e+-]+ does, with any space or apostrophe between digits, and match what follows, such as a k or M)",
        name, split_line_);
  if (!ambiguity_.empty()) return formatted("{}: {}", name, ambiguity_);
  if (!has_number_) return formatted("{} found no number, only '{}'", name, quote(last_text_, 40));
  const auto spent = std::find_if(skipped_.begin(), skipped_.end(),
                                  [&](const auto& entry) { return entry.second <= rule_.skip; });
  if (spent == skipped_.end()) return "";
  return formatted("{} found {} of {}, and 'skip' is {}", name,
                   count_of(static_cast<std::size_t>(spent->second), "value"),
                   quote(spent->first.front(), 60), rule_.skip);
}

}  // namespace sweepd
