#include "daemon/place/cli.hpp"
#include "base/shell.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/history/feature.hpp"
#include "daemon/history/messages.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/run_cli/submitting.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kLongestTrend = 30;

std::string sparkline(const std::vector<double>& values) {
  constexpr std::array kBars{"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"};
  const auto first = values.end() - static_cast<std::ptrdiff_t>(std::min(values.size(), kLongestTrend));
  const auto [least, most] = std::minmax_element(first, values.end());
  // At least 5% from bottom to top, so that quiet noise looks flat.
  const double span = std::max({*most / 2 - *least / 2, std::abs(*most) * 0.025, 1e-300});
  std::string line;
  for (auto value = first; value != values.end(); ++value)
    line += kBars.at(static_cast<std::size_t>((*value / 2 - *least / 2) / span * 7.49));
  return line;
}

/// The first, the latest few, and those around a change.
std::string runs_table(const HistoryView& history) {
  constexpr std::size_t kLatest = 5;
  std::vector<std::int64_t> compared;
  for (const PastRun& run : history.runs) {
    if (run.is_compared.value_or(false)) compared.push_back(run.id);
  }
  std::set<std::int64_t> shown{compared.front()};
  keep_last(compared, kLatest);
  shown.insert(compared.begin(), compared.end());
  for (const TrackView& track : history.benchmarks) {
    for (const ChangePointView& point : track.change_points) shown.insert({point.previous_run, point.run});
  }
  Table table({"RUN", "DATE", "COMMIT", "LABEL", "STATE"});
  for (const PastRun& run : history.runs) {
    if (shown.contains(run.id))
      table.add({std::to_string(run.id), run.submitted_at, run.commit.value_or("").substr(0, 12), run.label,
                 std::string(name_of(run.state))});
  }
  return table.text();
}

/// Says which line is shown, unless that is the main one and no run is left out.
std::string describe_line(const HistoryView& history) {
  const auto others = std::ranges::count_if(
      history.runs, [](const PastRun& run) { return !run.is_compared.value_or(false); });
  std::string text;
  if (history.line && !history.line->empty())
    text = one_line(formatted("These are the runs on the branch {}.", *history.line), 1000) + "\n";
  if (others == 0) return text;
  return text + formatted(
                    "This leaves out {} that cannot be compared with these, such as pull requests; --all "
                    "shows them too.\n",
                    count_of(static_cast<std::size_t>(others), "run"));
}

std::string describe_change(const TrackView& track, const ChangePointView& point) {
  if (point.verdict == Verdict::kMissing) return formatted("began to fail at run {}", point.run);
  std::string text =
      formatted("{} at run {} ({})", point.ratio ? shown_ratio(point.ratio) : "a step", point.run,
                point.host_changed                        ? "the host changed too"
                : track.direction == Knowledge::kUnknown  ? "direction unknown"
                : point.verdict == Verdict::kInconclusive ? "the work changed too"
                                                          : name_of(point.verdict));
  if (!point.setting_changes.empty()) text += " with a change of " + join_some(point.setting_changes, 3);
  return text;
}

/// Those that have stepped come first. Without `all`, a long list of the others is cut.
std::string table_of_tracks(std::vector<TrackView> tracks, bool all) {
  constexpr std::size_t kMostSteady = 30;
  const auto steady = std::ranges::stable_partition(
      tracks, [](const TrackView& track) { return !track.change_points.empty(); });
  const std::size_t stepped = tracks.size() - steady.size();
  const std::size_t hidden = all ? 0 : steady.size() - std::min(steady.size(), kMostSteady);
  std::string text =
      formatted("{} of {} series {} a step.\n\n", stepped, tracks.size(), stepped == 1 ? "has" : "have");
  tracks.resize(tracks.size() - hidden);

  Table table({"CONFIG", "BENCHMARK", "METRIC", "RUNS", "LATEST", "TREND", "STEPS"});
  table.say_once({"CONFIG", "METRIC", "RUNS", "STEPS"});
  const bool with_job = has_several_jobs(tracks);
  for (const TrackView& track : tracks) {
    Strings changes;
    for (const ChangePointView& point : track.change_points) changes.push_back(describe_change(track, point));
    table.add({track.config, shown_benchmark(track, with_job), track.metric, std::to_string(track.count),
               format_quantity(track.values.back(), track.unit), sparkline(track.values),
               join(changes, ", ")});
  }
  text += table.text();
  if (hidden > 0)
    text +=
        formatted("{} more have no step; --benchmark TEXT shows those with that in their name.\n", hidden);
  return text;
}

std::string describe_history(const HistoryView& history, bool all, const Text& place) {
  std::map<std::int64_t, std::string> host_changes;
  for (const TrackView& track : history.benchmarks) {
    for (const ChangePointView& point : track.change_points) {
      if (point.host_changed) host_changes[point.run] = describe(point.host_changes);
    }
  }
  std::string text = history.benchmarks.empty()
                         ? "No run has such measurements.\n"
                         : table_of_tracks(history.benchmarks, all) + "\n" + runs_table(history) + "\n";
  if (!history.directory.empty())
    text += one_line(formatted("These are {}'s runs of {}.", history.user, history.directory), 1000) + "\n";
  text += describe_line(history);
  for (const auto& [run, changes] : host_changes)
    text += one_line(formatted("The host at run {}: {}", run, changes), 1000) + "\n";
  return text + formatted("'sweepctl dashboard{}' draws these.\n",
                          place ? " --history " + one_line(shell_word(*place), 1000) : "");
}

struct HistoryOptions {
  std::string sweep;
  Text history;
  std::string kind;
  AskHistory request;
};

SweepName sweep_in_place(const HistoryOptions& given, Client& client) {
  const auto all =
      open_history(client, given.history.value_or(""), given.sweep, !given.request.metric.empty());
  Strings kinds;
  for (const auto& [sweep, ledger] : all) kinds.push_back(ledger.kind);
  for (const auto& [sweep, ledger] : all) {
    if (!contains(lowercase(ledger.kind), lowercase(given.kind))) continue;
    std::erase(kinds, ledger.kind);
    if (!kinds.empty())
      tell(formatted("These are the runs on {}. --kind chooses those on {}.", ledger.kind,
                     join(kinds, ", or on ")));
    return sweep;
  }
  fail(Fault::kInput, "the sweep has no run on '{}', only on {}", one_line(given.kind, 80),
       join(kinds, ", and on "));
}

int command_history(HistoryOptions& given, Session& session) {
  if (!given.kind.empty() && !given.history)
    fail(Fault::kInput, "--kind chooses among the hosts of a place; give --history");
  static_cast<SweepName&>(given.request) =
      given.history ? sweep_in_place(given, session.client()) : sweep_named(given.sweep);
  if (!session.json) given.request.latest = kLongestTrend;
  if (session.json) {
    print_json_text(session.client().call_verbatim(given.request).json);
  } else {
    print_summary(describe_history(session.client().call(given.request), !given.request.benchmark.empty(),
                                   given.history));
  }
  return 0;
}

}  // namespace

void add_history_command(CommandLine& line) {
  auto [options, given] =
      line.add({"history", "Show each benchmark over a sweep's past runs, and where it changed",
                "history nightly --benchmark resnet"},
               command_history);
  options.required("SWEEP", "", given.sweep, "Its folder, or its name")
      .value("-n,--limit", "N", given.request.limit, "The latest runs; default 100")
      .value("--user", "NAME", given.request.user, "Whose sweep, where several people have one of that name")
      .value("--branch", "NAME", given.request.branch, "The runs on this branch; default the main one")
      .flag("--all", given.request.all,
            "All runs as one series: every branch, pull requests and adjusted runs")
      .value("--config", "NAME", given.request.config, "Only this config")
      .value("--benchmark", "TEXT", given.request.benchmark, "Only benchmarks with this in their name")
      .repeated("--metric", "NAME", given.request.metric, kMetricHelp)
      .value("--min-effect", "PERCENT", given.request.min_effect, kMinEffectHelp);
  add_history_option(options, given.history);
  options.value("--kind", "TEXT", given.kind,
                "With that, the kind of host that has this in its name; default the latest run's");
}

}  // namespace sweepd
