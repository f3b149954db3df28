#include "daemon/cli/run_table.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/uploading.hpp"
#include "results/main_figure.hpp"

namespace sweepd {
namespace {

struct ConfigSummary {  // NOLINT(bugprone-exception-escape): an empty Json throws nothing.
  std::map<std::string, std::size_t> states;
  std::size_t tasks = 0;
  std::string reason;
  Json environment;  ///< Null until one has been built.
  std::optional<Seconds> setup_time;
};

std::map<std::string, ConfigSummary> summarise_configs(const Json& run) {
  std::map<std::string, ConfigSummary> summaries;
  const Json& tasks = run.at("tasks");
  for (const Json& task : tasks) {
    ConfigSummary& summary = summaries[task.at("config")];
    ++summary.states[task.at("state")];
    ++summary.tasks;
    if (!summary.reason.empty() || task.at("state") == "cancelled" || task.at("reason").is_null()) continue;
    const bool needs_job =
        task.at("attempts") != 0 && std::any_of(tasks.begin(), tasks.end(), [&](const Json& other) {
          return shown_job(other) != shown_job(task);
        });
    summary.reason = (needs_job ? shown_job(task) + ": " : "") + shown(task.at("reason"));
  }
  for (const Json& environment : run.at("environments")) {
    ConfigSummary& summary = summaries[environment.at("config")];
    summary.setup_time =
        summary.setup_time.value_or(Seconds(0)) + environment.at("setup_time").get<Seconds>();
    if (!environment.at("packages").empty()) summary.environment = environment;
  }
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

std::string describe_differences(const Json& baseline, const Json& environment) {
  if (baseline.is_null() || environment.is_null()) return "";
  const auto before = baseline.at("packages").get<StringMap>();
  const auto after = environment.at("packages").get<StringMap>();
  Strings changed;
  Strings added;
  const std::string python = shown(environment.at("python_version"));
  if (baseline.at("python_version") != python)
    changed.push_back(python.empty() ? "-python" : "python " + python);
  for (const auto& [name, version] : after) {
    if (name == "python" || value_or(before, name) == version) continue;
    (before.contains(name) ? changed : added)
        .push_back(formatted("{}{} {}", before.contains(name) ? "" : "+", name, version));
  }
  append(changed, added);
  for (const auto& [name, version] : before) {
    if (!after.contains(name) && name != "python") changed.push_back("-" + name);
  }
  return changed.empty() ? "nothing" : join_some(changed, 3);
}

std::map<std::string, MainFigure> fetch_main_figures(Client& client, const Json& run) {
  MainFigures figures;
  for_each_measurement(client, {{"run", run.at("id")}, {"main", true}}, [&](const Json& row) {
    if (row.at("partial")) return;
    auto measurement = row.get<Measurement>();
    if (row.value("direction", "") == "unknown") measurement.better = Better::kUnknown;
    const bool is_cost =
        measurement.benchmark == row.at("job") && is_one_of(measurement.metric, {"wall_time", "max_rss"});
    if (!is_cost) figures.add(row.at("config"), shown_job(row), measurement);
    if (is_cost && measurement.metric == "wall_time")
      figures.add_wall_time(row.at("config"), shown_job(row), measurement);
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

/// Undoes markdown_text(), for a terminal.
std::string plain_text(const std::string& markdown) {
  std::string text;
  for (std::size_t at = 0; at < markdown.size(); ++at)
    text += markdown[at] == '\\' && at + 1 < markdown.size() ? markdown[++at] : markdown[at];
  for (const auto& [entity, sign] : {std::pair{"&lt;", "<"}, {"&gt;", ">"}, {"&#8203;", ""}, {"&amp;", "&"}})
    text = replace_all(text, entity, sign);
  return text;
}

std::string describe_slurm_jobs(const Json& run) {
  Table table({"SLURM JOB", "STATE", "NODE", "REASON"});
  for (const Json& one : run.value("allocations", Json::array()))
    table.add(
        {shown(one.at("job_id")), shown(one.at("state")), shown(one.at("node")), shown(one.at("reason"))});
  return table.empty() ? "" : table.text() + "\n";
}

std::string describe_outcome(const Json& run) {
  const std::string took = run.at("ended_at").is_null() || run.at("elapsed").is_null()
                               ? ""
                               : " in " + shown_time(run.at("elapsed"));
  const std::string why = run.at("state") == "failed" ? shown(run.at("reason")) : shown(run.at("held"));
  const Json& tasks = run.at("tasks");
  const auto succeeded = std::count_if(tasks.begin(), tasks.end(),
                                       [](const Json& task) { return task.at("state") == "succeeded"; });
  return one_line(formatted("Run {} ({}, {}): {}{}, {} of {} succeeded{}", shown(run.at("id")),
                            shown(run.at("sweep")), shown(run.at("label")), shown(run.at("state")), took,
                            succeeded, count_of(tasks.size(), "task"), why.empty() ? "" : "; " + why),
                  1000);
}

std::string describe_bisection(const Json& run) {
  const Json& bisection = run.at("bisection");
  std::string text = describe_outcome(run) + "\n\n" + describe_slurm_jobs(run) +
                     (bisection.at("report").is_null() ? shown(bisection.at("progress")) + "\n"
                                                       : plain_text(shown(bisection.at("report"))));
  for (const Json& upload : run.at("uploads")) text += "The " + describe_upload(upload) + "\n";
  return text;
}

}  // namespace

void for_each_measurement(Client& client, Json request, const std::function<void(const Json&)>& visit) {
  for (;;) {
    const Json page = client.call("results", request);
    for (const Json& row : page.at("measurements")) visit(row);
    if (page.at("next").is_null()) return;
    request.update(page.at("next"));
    request["run"] = page.at("run");
  }
}

std::string describe_run(Client& client, const Json& run) {
  if (run.contains("bisection")) return describe_bisection(run);
  auto summaries = summarise_configs(run);
  const auto figures = fetch_main_figures(client, run);
  const std::string baseline = run.at("baseline");
  Table table({"CONFIG", "DIFFERS FROM BASELINE", "STATE", "SET-UP", "MAIN FIGURE", "REASON"});
  for (const std::string config : run.at("configs")) {
    const ConfigSummary& summary = summaries[config];
    table.add({config,
               config == baseline
                   ? "(baseline)"
                   : describe_differences(summaries[baseline].environment, summary.environment),
               describe_states(summary), summary.setup_time ? format_elapsed(*summary.setup_time) : "",
               describe_figure(figures, config, baseline), summary.reason});
  }
  std::string text = describe_outcome(run) + "\n\n" + describe_slurm_jobs(run) +
                     table.text_within(terminal_columns(STDOUT_FILENO)) + "\n";
  if (!figures.empty())
    text += formatted("Main figure: {}; see 'sweepctl results {}'.\n",
                      one_line(describe(figures.begin()->second)), shown(run.at("id")));
  if (run.at("state") == "failed")
    text += formatted(
        "'sweepctl logs {0}' shows what happened; 'sweepctl retry {0}' runs again what did not succeed.\n",
        shown(run.at("id")));
  for (const Json& upload : run.at("uploads")) text += "The " + describe_upload(upload) + "\n";
  if (!run.at("published").is_null())
    text += "Results are in " + one_line(shown(run.at("published")), 4000) + "\n";
  return text.ends_with("\n\n") ? text.substr(0, text.size() - 1) : text;
}

}  // namespace sweepd
