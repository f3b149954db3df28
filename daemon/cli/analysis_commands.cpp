// import, compare, score and history.

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/bisection_folder.hpp"
#include "daemon/cli/ci_report.hpp"
#include "daemon/cli/client.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/comparison_text.hpp"
#include "daemon/cli/output.hpp"
#include "results/differences.hpp"
#include "sweeps/sweep_identity.hpp"

namespace sweepd {
namespace {

Json absolute_or_null(const std::string& path) {
  return path.empty() ? Json() : Json(std::filesystem::absolute(path));
}

/// Adds a sweep that is given as a name or as a folder.
Json with_sweep(Json request, const std::optional<std::string>& given) {
  if (!given) return request;
  Path folder = std::filesystem::weakly_canonical(std::filesystem::absolute(*given));
  if (!folder.has_filename()) folder = folder.parent_path();
  const bool is_name = !contains(*given, "/") && !is_one_of(*given, {".", ".."});
  request.update(
      {{"sweep", is_name && !is_folder(folder) ? *given : folder.filename().string()}, {"is_name", is_name}});
  if (is_name && !is_folder(folder)) return request;
  const CiHome home = ci_home_of(folder, own_variables());
  request.update({{"folder", folder}, {"ci_repository", home.repository}, {"ci_place", home.place}});
  return request;
}

std::string score_details(const Json& score) {
  if (score.contains("error")) return score.at("error");
  Strings parts;
  const Json given = score.value("parts", Json::object());
  for (const auto& [key, value] : given.items()) {
    if (value.is_number() && key != "total")
      parts.push_back(key + " " +
                      (value.is_number_float() ? formatted("{:.4g}", value.get<double>()) : shown(value)));
  }
  if (!score.contains("coverage")) return join(parts, ", ");
  const std::string interval =
      score.at("low").is_null()
          ? "too few rounds for an interval"
          : formatted("{:.3f} to {:.3f}", score.at("low").get<double>(), score.at("high").get<double>());
  return formatted("{}; {} benchmarks", interval, shown(score.at("coverage")));
}

std::string describe_scores(const Json& reply) {
  Table table({"CONFIG", "SCORE", "DETAILS"});
  for (const Json& score : reply.at("scores"))
    table.add({shown(score.at("config")),
               score.at("score").is_null() ? "" : formatted("{:.3f}", score.at("score").get<double>()),
               score_details(score)});
  const bool is_geomean = reply.at("method") == "geomean";
  return table.text() + (is_geomean ? one_line(formatted("A score above 1 is that many times better than {}.",
                                                         shown(reply.at("scores").at(0).at("baseline")))) +
                                          "\n"
                                    : "");
}

[[noreturn]] void score_without_daemon(const Arguments& arguments) {
  const ScoreArguments& score = arguments.score;
  if (score.file.empty() && score.folder.empty() && score.report.empty())
    fail(Fault::kInput, "name a RUN, or give --benchmark_data_file, --benchmark_data_dir or --report-json");
  become_worker("score-files", {{"version", score.version.value_or("v1")},
                                {"file", score.file},
                                {"folder", score.folder},
                                {"relative", score.relative},
                                {"norm_only", score.norm_only},
                                {"output", score.output},
                                {"reference", score.reference},
                                {"models", score.models},
                                {"report", score.report},
                                {"labels", score.labels},
                                {"json", arguments.json}});
}

std::string sparkline(const std::vector<double>& values) {
  constexpr std::size_t kLongest = 30;
  constexpr std::array kBars{"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"};
  const auto first = values.end() - static_cast<std::ptrdiff_t>(std::min(values.size(), kLongest));
  const auto [least, most] = std::minmax_element(first, values.end());
  // At least 5% from bottom to top, so that quiet noise looks flat.
  const double span = std::max({*most / 2 - *least / 2, std::abs(*most) * 0.025, 1e-300});
  std::string line;
  for (auto value = first; value != values.end(); ++value)
    line += kBars.at(static_cast<std::size_t>((*value / 2 - *least / 2) / span * 7.49));
  return line;
}

std::string describe_history(const Json& history) {
  Table table({"CONFIG", "BENCHMARK", "METRIC", "RUNS", "LATEST", "TREND", "CHANGES"});
  const bool with_job = has_several_jobs(history.at("benchmarks"));
  std::map<std::int64_t, std::string> host_changes;
  for (const Json& entry : history.at("benchmarks")) {
    Strings changes;
    for (const Json& point : entry.at("change_points")) {
      changes.push_back(formatted("{} at run {} ({})", shown_ratio(point.at("ratio")), shown(point.at("run")),
                                  point.at("host_changed")                    ? "the host changed too"
                                  : entry.value("direction", "") == "unknown" ? "direction unknown"
                                                                              : shown(point.at("verdict"))));
      if (point.at("host_changed"))
        host_changes[point.at("run")] = describe(point.at("host_changes").get<std::vector<Difference>>());
    }
    const Json& values = entry.at("values");
    table.add({shown(entry.at("config")), shown_benchmark(entry, with_job), shown(entry.at("metric")),
               std::to_string(values.size()), format_quantity(values.back(), entry.at("unit")),
               sparkline(values), join(changes, ", ")});
  }
  std::string text = table.empty() ? "No run has such measurements.\n" : table.text();
  if (!history.value("directory", "").empty())
    text += one_line(formatted("These are {}'s runs of {}.", shown(history.at("user")),
                               shown(history.at("directory"))),
                     1000) +
            "\n";
  for (const auto& [run, changes] : host_changes)
    text += one_line(formatted("The host at run {}: {}", run, changes), 1000) + "\n";
  return text;
}

}  // namespace

int command_import(const Arguments& arguments) {
  Client client(arguments.socket);
  if (arguments.paths.empty() != arguments.github_run.has_value())
    fail(Fault::kInput, "name the files to import, or else give --github-run");
  const Json run =
      client.call("import", client.with_submitter(with_sweep({{"paths", arguments.paths},
                                                              {"github_run", arguments.github_run},
                                                              {"attempt", arguments.attempt},
                                                              {"repo", arguments.repo},
                                                              {"label", arguments.label},
                                                              {"key", arguments.key},
                                                              {"config", arguments.config},
                                                              {"job", arguments.job},
                                                              {"unit", arguments.unit},
                                                              {"better", arguments.better}},
                                                             arguments.sweep)));
  tell_warnings(run.value("notices", Json::array()));
  tell_warnings(run.at("warnings"));
  write_step_outputs(run);
  const Json& tasks = run.at("tasks");
  const auto sound = std::count_if(tasks.begin(), tasks.end(),
                                   [](const Json& task) { return task.at("state") == "succeeded"; });
  arguments.json ? print_json(run)
                 : print(formatted("Imported {0} of {1} as run {2}; 'sweepctl results {2}' shows them.\n",
                                   sound, count_of(tasks.size(), "file"), shown(run.at("id"))));
  return run.at("state") == "succeeded" ? 0 : 1;
}

int command_compare(const Arguments& arguments) {
  if (arguments.json && arguments.markdown) fail(Fault::kInput, "choose one of --json and --markdown");
  Json request{
      {"run", arguments.run}, {"baseline", arguments.baseline}, {"min_effect", arguments.min_effect}};
  if (!arguments.second_run.empty())
    request.update({{"baseline_run", arguments.run}, {"run", arguments.second_run}});
  Client client(arguments.socket);
  const Json comparison = client.call("compare", request);
  if (!arguments.path.empty()) {
    const bool is_written = write_bisection_folder(arguments.path, comparison,
                                                   client.call("status", {{"run", comparison.at("run")}}));
    tell(is_written ? formatted("'sweepctl bisect {}' finds the commit.", shell_quote(arguments.path))
                    : "Nothing regressed, so no bisection was written.");
  }
  arguments.json
      ? print_json(comparison)
      : print((arguments.markdown ? comparison_markdown : comparison_table)(comparison, arguments.all));
  if (arguments.fail_on_regression) tell_gate_warning(comparison);
  return arguments.fail_on_regression && has_regression(comparison) ? kExitRegression : 0;
}

int command_score(const Arguments& arguments) {
  const ScoreArguments& score = arguments.score;
  if (arguments.run.empty()) score_without_daemon(arguments);
  if (!score.file.empty() || !score.folder.empty() || !score.report.empty() || score.relative ||
      score.norm_only || !score.output.empty())
    fail(Fault::kInput, "a RUN takes only --method, --reference and --models; the other flags are for files");
  const auto method = score.version ? "torchbench-" + *score.version : score.method;
  const Json reply = Client(arguments.socket)
                         .call("score", {{"run", arguments.run},
                                         {"method", method},
                                         {"reference", absolute_or_null(score.reference)},
                                         {"models", absolute_or_null(score.models)},
                                         {"directory", std::filesystem::current_path()}});
  arguments.json ? print_json(reply) : print(describe_scores(reply));
  const Json& scores = reply.at("scores");
  return std::any_of(scores.begin(), scores.end(), [](const Json& one) { return one.contains("error"); }) ? 1
                                                                                                          : 0;
}

int command_history(const Arguments& arguments) {
  const Json history = Client(arguments.socket)
                           .call("history", with_sweep({{"user", arguments.user},
                                                        {"limit", arguments.limit},
                                                        {"config", arguments.config},
                                                        {"benchmark", arguments.benchmark},
                                                        {"min_effect", arguments.min_effect}},
                                                       arguments.path));
  arguments.json ? print_json(history) : print(describe_history(history));
  return 0;
}

}  // namespace sweepd
