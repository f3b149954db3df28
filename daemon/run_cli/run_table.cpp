#include "daemon/run_cli/run_table.hpp"

#include "base/format.hpp"
#include "base/names.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/api/tones.hpp"
#include "results/differences.hpp"
#include "results/measurement.hpp"
#include "results/scores/main_figure.hpp"

namespace sweepd {
namespace {

struct ConfigSummary {
  std::map<std::string, std::size_t> states;
  std::size_t tasks = 0;
  std::string reason;
  const EnvironmentView* environment = nullptr;  ///< Null until one has been built.
  std::optional<Seconds> setup_time;
  std::string commit;
  StringMap settings;
};

std::map<std::string, ConfigSummary> summarise_configs(const RunView& run) {
  std::map<std::string, ConfigSummary> summaries;
  const bool has_several_jobs = std::any_of(run.tasks.begin(), run.tasks.end(), [&](const TaskView& task) {
    return task.shown_job() != run.tasks.front().shown_job();
  });
  for (const TaskView& task : run.tasks) {
    ConfigSummary& summary = summaries[task.config];
    ++summary.states[std::string(name_of(task.state))];
    ++summary.tasks;
    if (summary.reason.empty() && task.state != TaskState::kCancelled && task.reason)
      summary.reason = (task.attempts != 0 && has_several_jobs ? task.shown_job() + ": " : "") + *task.reason;
  }
  for (const EnvironmentView& environment : run.environments) {
    ConfigSummary& summary = summaries[environment.config];
    summary.setup_time = summary.setup_time.value_or(Seconds(0)) + environment.setup_time;
    if (!environment.packages.empty()) summary.environment = &environment;
    summary.commit = environment.commit.value_or("");
  }
  for (const auto& [config, settings] : run.settings) summaries[config].settings = settings;
  return summaries;
}

/// "succeeded", or "2 failed, 1 timed-out of 9".
std::string describe_states(const ConfigSummary& summary) {
  if (summary.states.size() == 1) return summary.states.begin()->first;
  Strings parts;
  for (const auto& [state, count] : summary.states) {
    if (state != "succeeded") parts.push_back(formatted("{} {}", count, state));
  }
  return formatted("{} of {}", join(parts, ", "), summary.tasks);
}

Strings changed_packages(const EnvironmentView* baseline, const EnvironmentView* environment) {
  const StringMap& before = baseline->packages;
  const StringMap& after = environment->packages;
  Strings changed;
  Strings added;
  const std::string& python = environment->python_version;
  if (baseline->python_version != python) changed.push_back(python.empty() ? "-python" : "python " + python);
  for (const auto& [name, version] : after) {
    if (name == "python" || value_or(before, name) == version) continue;
    if (before.contains(name)) {
      changed.push_back(formatted("{} {}", name, version));
    } else {
      added.push_back(formatted("+{} {}", name, version));
    }
  }
  append(changed, added);
  for (const auto& [name, version] : before) {
    if (!after.contains(name) && name != "python") changed.push_back("-" + name);
  }
  return changed;
}

std::string describe_differences(const ConfigSummary& baseline, const ConfigSummary& config) {
  Strings changed;
  if (!baseline.commit.empty() && !config.commit.empty() && baseline.commit != config.commit)
    changed.push_back("commit " + config.commit.substr(0, 12));
  for (const Difference& setting : differences(baseline.settings, config.settings))
    changed.push_back(setting.after.empty() ? "-" + setting.name
                                            : setting.name + "=" + one_line(setting.after, 40));
  const bool are_built = baseline.environment != nullptr && config.environment != nullptr;
  if (are_built) append(changed, changed_packages(baseline.environment, config.environment));
  const bool is_known = are_built || (!config.commit.empty() && baseline.environment == config.environment &&
                                      !config.states.contains("env-failed"));
  return changed.empty() ? (is_known ? "nothing" : "") : join_some(changed, 3);
}

std::map<std::string, MainFigure> fetch_main_figures(Client& client, std::int64_t run) {
  MainFigures figures;
  for_each_measurement(client, {.run = run_name(run), .main = true}, [&](const MeasurementView& row) {
    if (row.partial) return;
    Series series{{row.job, row.cell, row.benchmark, row.variant, row.metric}};
    series.unit = row.unit;
    series.better = row.better;
    figures.add(row.config, series, row.value);
  });
  return figures.by_config();
}

std::string describe_figure(const std::map<std::string, MainFigure>& figures, const std::string& config,
                            const std::string& baseline) {
  const auto found = figures.find(config);
  if (found == figures.end()) return "";
  std::string text = format_quantity(found->second.value, found->second.unit);
  if (config != baseline && figures.contains(baseline))
    text += formatted(" ({:.2f}x)", found->second.value / figures.at(baseline).value);
  return text;
}

std::string describe_outcome(const RunView& run) {
  const Text& why = run.state == RunState::kFailed ? run.reason : run.held;
  return one_line(formatted("{}{}, {} of {} succeeded{}", describe_state(run),
                            run.ended_at && run.elapsed ? " in " + format_elapsed(*run.elapsed) : "",
                            run.count_tasks_in(TaskState::kSucceeded), count_of(run.tasks.size(), "task"),
                            why ? "; " + *why : ""),
                  1000);
}

using MainFiguresByConfig = std::map<std::string, MainFigure>;

Table table_of_configs(const RunView& run, const Presentation& shown, const MainFiguresByConfig& figures) {
  auto summaries = summarise_configs(run);
  Strings headings{"CONFIG", "DIFFERS FROM BASELINE", "STATE", "SET-UP", "MAIN FIGURE"};
  for (const auto& [heading, cells] : shown.columns) headings.push_back(heading);
  Table table(headings);
  table.say_once({"DIFFERS FROM BASELINE", "STATE", "SET-UP", "MAIN FIGURE"});
  table.paint("STATE", tone_of);
  // The line above the table has said that.
  const bool have_all_succeeded = run.count_tasks_in(TaskState::kSucceeded) == run.tasks.size();
  for (const std::string& config : run.configs) {
    const ConfigSummary& summary = summaries[config];
    const std::string differing =
        config == run.baseline ? "(baseline)" : describe_differences(summaries[run.baseline], summary);
    Strings row{config, run.configs.size() > 1 ? differing : "",
                have_all_succeeded ? "" : describe_states(summary),
                summary.setup_time ? format_elapsed(*summary.setup_time) : "",
                describe_figure(figures, config, run.baseline)};
    for (const auto& [heading, cells] : shown.columns) row.push_back(value_or(cells, config));
    table.add(row, {shown.has_own_ending ? "" : summary.reason});
  }
  return table;
}

std::string describe_configs(Client& client, const RunView& run, const Presentation& shown) {
  if (!shown.has_main_figure && run.configs.size() == 1 && run.state == RunState::kSucceeded) return "";
  const MainFiguresByConfig figures =
      shown.has_main_figure ? fetch_main_figures(client, run.id) : MainFiguresByConfig();
  std::string text = table_of_configs(run, shown, figures).text();
  if (!figures.empty())
    text += formatted("Main figure: {}; see 'sweepctl results {}'.\n",
                      one_line(describe(figures.begin()->second)), run.id);
  return text + "\n";
}

Strings next_steps_of(const RunView& run, const Presentation& shown) {
  if (!has_ended(run.state)) return {formatted("'sweepctl wait {}' follows it.", run.id)};
  if (run.state == RunState::kCancelled) return {formatted("'sweepctl retry {}' runs what is left.", run.id)};
  if (run.state == RunState::kSucceeded || (shown.has_own_ending && !shown.next_steps.empty()))
    return shown.next_steps;
  return {formatted(
      "'sweepctl logs {0}' shows what happened; 'sweepctl retry {0}' runs again what did not succeed.",
      run.id)};
}

}  // namespace

void for_each_measurement(Client& client, ReadResults request,
                          const std::function<void(const MeasurementView&)>& visit) {
  for (;;) {
    const ResultsPage page = client.call(request);
    for (const MeasurementView& row : page.measurements) visit(row);
    if (!page.next) return;
    request = {*page.next, run_name(page.run), request.main, request.all_attempts};
  }
}

std::string describe_state(const RunSummary& run) {
  return formatted("Run {} ({}, {}): {}", run.id, run.sweep, run.label, name_of(run.state));
}

std::string describe_run(Client& client, const RunView& run, const Presentation& shown) {
  std::string text = shown.headline ? shown.painted_headline.value_or(*shown.headline) + "\n" : "";
  text += describe_outcome(run) + "\n\n" + shown.verdicts + shown.above;
  text += shown.in_place_of_table ? *shown.in_place_of_table : describe_configs(client, run, shown);
  text += shown.below;
  if (run.published && !shown.in_place_of_table && !shown.has_own_ending)
    text += "Results are in " + one_line(*run.published, 4000) + "\n";
  for (const Strings& sentences : {shown.closing_sentences, next_steps_of(run, shown)}) {
    for (const std::string& sentence : sentences) text += sentence + "\n";
  }
  return text.ends_with("\n\n") ? text.substr(0, text.size() - 1) : text;
}

}  // namespace sweepd
