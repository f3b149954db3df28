#pragma once

// The keys of sweep.yaml that say how results are read, compared and scored.

#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

std::vector<MetricRule> parse_metric_rules(const YamlNode& node);
std::vector<AnswerRule> parse_answer_rules(const YamlNode& node);
SettingChoices parse_setting_choices(const YamlNode& node);
Renames parse_renames(const YamlNode& node);
/// `compare:`, as a fraction.
void parse_compare(const YamlNode& node, Experiment& experiment);
ScoreSpec parse_score(const YamlNode& node);

}  // namespace sweepd
