#include "sweeps/read/analysis_sections.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "sweeps/read/fields.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kMostRules = 200;

double as_percentage(const YamlNode& node) {
  const auto fraction = parse_percentage(as_text(node));
  if (!fraction)
    reject(node.location, "'{}' must be a percentage with its sign, such as 1% or 0.5%, but is '{}'",
           node.key, one_line(node.text, 40));
  return *fraction;
}

double as_max_loss(const YamlNode& node) {
  const double fraction = as_percentage(node);
  if (fraction == 0) reject(node.location, "no run can rule out every loss; set 'max_loss' above 0%");
  return fraction;
}

}  // namespace

std::vector<MetricRule> parse_metric_rules(const YamlNode& node) {
  if (as_map(node).size() > kMostRules)
    reject(node.location, "'metrics' has more than the limit of {} entries; use '*' in a name", kMostRules);
  std::vector<MetricRule> rules;
  for (const YamlNode& entry : as_map(node)) {
    const Fields fields(entry, {"unit", "better", "main", "inputs", "max_loss"});
    MetricRule& rule = rules.emplace_back(MetricRule{.pattern = entry.key});
    fields.read("unit", rule.unit, as_text);
    fields.read("better", rule.better, as_enum<Better>);
    if (rule.better == Better::kUnknown) reject(entry.location, "'better' must be lower or higher");
    fields.read("main", rule.main, as_bool);
    fields.read("max_loss", rule.max_loss, as_max_loss);
    fields.read("inputs", rule.inputs, as_one_or_list);
  }
  return rules;
}

std::vector<AnswerRule> parse_answer_rules(const YamlNode& node) {
  if (as_map(node).size() > kMostRules)
    reject(node.location, "'answers' has more than the limit of {} entries; use '*' in a name", kMostRules);
  std::vector<AnswerRule> rules;
  for (const YamlNode& entry : as_map(node)) {
    const Fields fields(entry, {"tolerance", "as", "ignore"});
    AnswerRule& rule = rules.emplace_back(AnswerRule{.pattern = entry.key});
    fields.read("tolerance", rule.tolerance, as_percentage);
    fields.read("as", rule.as, as_enum<Precision>);
    fields.read("ignore", rule.ignore, as_bool);
    if (rule.tolerance >= 1)
      reject(entry.location, "a 'tolerance' of 100% lets anything pass; for that, write {{ignore: true}}");
  }
  return rules;
}

SettingChoices parse_setting_choices(const YamlNode& node) {
  const Fields fields(node, {"vary", "ignore"});
  SettingChoices choices;
  fields.read("vary", choices.vary, as_one_or_list);
  fields.read("ignore", choices.ignore, as_one_or_list);
  if (choices.vary.size() + choices.ignore.size() > kMostRules)
    reject(node.location, "'settings' has more than the limit of {} names; use '*' in one", kMostRules);
  for (const std::string& key : choices.vary) {
    if (is_listed(choices.ignore, key))
      reject(node.location, "'{}' is under both 'vary' and 'ignore'; keep one", one_line(key, 60));
  }
  return choices;
}

Renames parse_renames(const YamlNode& node) {
  if (as_map(node).size() > kMostRules)
    reject(node.location, "'rename' has more than the limit of {} entries; use '*' in a name", kMostRules);
  Renames renames;
  for (const YamlNode& entry : as_map(node)) {
    if (entry.is_null() || trim(as_text(entry)).empty())
      reject(entry.location, "give '{}' the name to compare it under", one_line(entry.key, 60));
    renames.emplace_back(entry.key, entry.text);
  }
  return renames;
}

void parse_compare(const YamlNode& node, Experiment& experiment) {
  const Fields fields(node, {"min_effect", "max_loss"});
  fields.read("min_effect", experiment.min_effect, as_percentage);
  fields.read("max_loss", experiment.max_loss, as_max_loss);
  if (experiment.max_loss && *experiment.max_loss < experiment.min_effect)
    reject(node.location,
           "'max_loss' is below 'min_effect', so a loss between them could neither pass nor fail; raise it, "
           "or lower 'min_effect'");
}

ScoreSpec parse_score(const YamlNode& node) {
  const Fields fields(node, {"method", "reference", "models", "weights"});
  ScoreSpec score;
  fields.read("method", score.method, as_enum<ScoreMethod>);
  fields.read("reference", score.reference, as_text);
  fields.read("models", score.models, as_text);
  const YamlNode* weights = fields.find("weights");
  if (weights == nullptr) return score;
  for (const YamlNode& entry : as_map(*weights)) {
    const double weight = parse_number(entry.text).value_or(-1);
    if (!(weight >= 0 && weight <= 1e9))
      reject(entry.location, "the weight of '{}' must be a number, 0 or more", one_line(entry.key, 60));
    score.weights.emplace_back(entry.key, weight);
  }
  return score;
}

}  // namespace sweepd
