#include "daemon/analysis/goal_text.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/api/tones.hpp"

namespace sweepd {
namespace {

std::string shown_figure(const std::optional<double>& value, const std::string& unit) {
  return value ? format_quantity(*value, unit) : "";
}

template <typename View>
std::string shown_range(const View& view, const std::string& unit) {
  return view.low && view.high ? shown_figure(view.low, unit) + " to " + shown_figure(view.high, unit) : "";
}

std::string in_brackets(const std::string& text) { return text.empty() ? "" : " (" + text + ")"; }

std::string name_of_place(const JobCell& place, bool with_config) {
  return (with_config ? place.config + " " : "") + place.shown_job();
}

std::string metric_of_race(const BestView& best) {
  return best.metric + (best.per ? " per " + *best.per : "");
}

std::string last_miss(const CapacityView& capacity) {
  std::string miss;
  for (const LoadProbeView& probe : capacity.probes) {
    if (probe.load == capacity.from) miss = probe.miss.value_or(miss);
  }
  return miss;
}

std::string note_on_range(const CapacityView& capacity) {
  const auto in_rounds = [&](std::size_t rounds) {
    return rounds == capacity.rounds ? "" : formatted(" in {} of {} rounds", rounds, capacity.rounds);
  };
  if (capacity.rounds_below > 0 && capacity.state != SearchState::kHighestMeets)
    return formatted(
        "misses the targets even at the lowest load{}, {}={} ({}); lower 'from', and keep only targets that "
        "more load makes harder",
        in_rounds(capacity.rounds_below), capacity.key, load_text(capacity.from), last_miss(capacity));
  if (capacity.rounds_above > 0)
    return formatted("meets the targets even at the highest load{}, {}={}; raise 'to'",
                     in_rounds(capacity.rounds_above), capacity.key, load_text(capacity.to));
  return capacity.rounds == 0 ? "has no search that came to its end" : "";
}

std::string sentence_of_keys(const std::vector<KeyView>& keys) {
  Strings mattered;
  Strings others;
  for (const KeyView& key : keys) {
    Strings effects;
    if (key.loss >= 0.005)
      effects.push_back(key.loss < 1 ? formatted("up to {:.0f}%", 100 * key.loss)
                                     : "up to " + shown_ratio(1 + key.loss));
    if (key.puts_cells_out) effects.emplace_back("it puts cells out");
    if (key.mattered) {
      mattered.push_back(key.key + in_brackets(join(effects, ", and ")));
    } else {
      others.push_back(key.key);
    }
  }
  if (mattered.empty()) return "No key made a clear difference.";
  return formatted("Keys that mattered: {}.{}", join(mattered, ", "),
                   others.empty() ? "" : formatted(" No clear difference came from {}.", join(others, ", ")));
}

class GoalWriter {
 public:
  GoalWriter(bool all, bool as_markdown) : all_(all), as_markdown_(as_markdown) {}

  void add_race(const BestView& best) {
    constexpr std::size_t kMostRanked = 8;
    constexpr std::size_t kMostOut = 5;
    add_paragraph(formatted("The race of {} {}, by {} ({} is better), took {} for {}:", best.config, best.job,
                            metric_of_race(best), name_of(best.better),
                            best.launches == 1 ? "1 launch" : formatted("{} launches", best.launches),
                            count_of(best.cells.size(), "cell")));
    Table table({"CELL", "IN THE RACE", "TO THE WINNER", "LAUNCHES", "STATE"});
    table.paint("STATE", tone_of);
    const double winners = best.winner.is_null() ? 0 : best.cells.front().value.value_or(0);
    std::size_t ranked = 0;
    std::size_t out = 0;
    std::map<CellFate, std::size_t> hidden;
    for (const RacedCellView& cell : best.cells) {
      const bool has_room = cell.state == CellFate::kOut ? ++out <= kMostOut : ++ranked <= kMostRanked;
      if (!all_ && !has_room) {
        ++hidden[cell.state];
        continue;
      }
      const bool has_ratio = cell.state != CellFate::kWinner && winners > 0 && cell.value;
      table.add({cell.cell, shown_figure(cell.value, best.unit),
                 has_ratio ? shown_ratio(cell.value.value_or(0) / winners) : "",
                 std::to_string(cell.launches), std::string(name_of(cell.state))},
                {one_line(cell.reason.value_or(""), 200)});
    }
    add_table(table);
    Strings counts;
    for (const auto& [state, count] : hidden) counts.push_back(formatted("{} {}", count, name_of(state)));
    if (!counts.empty())
      add_paragraph(formatted("The rest: {}; 'compare --all' shows them.", join(counts, ", ")));
    if (!best.keys.empty()) add_paragraph(sentence_of_keys(best.keys));
    if (!as_markdown_ && !text.ends_with("\n\n")) text += "\n";
  }

  /// Those of a race are in its own table.
  void add_capacities(const GoalsView& goals) {
    Table table({"CONFIG", "JOB", "CAPACITY", "INTERVAL", "ROUNDS", "LAUNCHES"});
    table.say_once({"CONFIG", "JOB"});
    std::size_t rows = 0;
    for (const CapacityView& one : goals.capacities) {
      const bool is_raced = std::ranges::count(goals.best, one.job, &BestView::job) > 0;
      if (!all_ && (is_raced || ++rows > kMostRows)) continue;
      table.add({one.config, one.shown_job(), one.value ? one.key + "=" + shown_figure(one.value, "") : "",
                 shown_range(one, ""), std::to_string(one.rounds), std::to_string(one.probes.size())},
                {note_on_range(one)});
    }
    add_table(table, rows);
  }

  void add_targets(const std::vector<TargetView>& targets) {
    Table table({"CONFIG", "JOB", "TARGET", "VALUE", "INTERVAL", "MISSES", "STATE"});
    table.say_once({"CONFIG", "JOB", "TARGET"});
    table.paint("STATE", tone_of);
    std::size_t rows = 0;
    for (const TargetView& one : targets) {
      if (!all_ && ++rows > kMostRows) continue;
      table.add({one.config, one.shown_job(), one.target.metric + " " + one.target.limit,
                 shown_figure(one.value, one.target.unit), shown_range(one, one.target.unit),
                 formatted("{} of {}", one.misses, one.launches), std::string(name_of(one.state))});
    }
    add_table(table, rows);
  }

  std::string text;

 private:
  static constexpr std::size_t kMostRows = 30;

  void add_paragraph(const std::string& sentence) {
    text += as_markdown_ ? markdown_text(sentence) + "\n\n" : one_line(sentence, 1000) + "\n";
  }

  void add_table(const Table& table, std::size_t rows = 0) {
    if (table.empty()) return;
    text += (as_markdown_ ? table.markdown() : table.text()) + "\n";
    if (rows > kMostRows)
      add_paragraph(formatted("There are {} more; 'compare --all' shows them.", rows - kMostRows));
  }

  bool all_;
  bool as_markdown_;
};

}  // namespace

std::string sentence_of_best(const BestView& best, bool with_config) {
  const std::string place = with_config ? best.config + " " + best.job : best.job;
  const RacedCellView& first = best.cells.front();
  if (best.winner.is_null() && first.state == CellFate::kOut)
    return formatted("No cell of {} can win; {} is out, as {}.", place, first.cell,
                     one_line(first.reason.value_or(""), 300));
  if (best.winner.is_null())
    return formatted("The race of {} has no winner, and is not settled: {}.", place,
                     best.why_unsettled.value_or(""));
  const std::string figure =
      best.value ? formatted(", with {} {}{}", metric_of_race(best), shown_figure(best.value, best.unit),
                             in_brackets(shown_range(best, best.unit)))
                 : "";
  if (!best.is_settled)
    return formatted("The best of {} so far is {}{}, but that is not settled: {}.", place, first.cell, figure,
                     best.why_unsettled.value_or(""));
  return formatted("The best of {} is {}{}. No cell is over {:g}% better{}.", place, first.cell, figure,
                   100 * best.within,
                   best.tied.empty() ? "" : formatted(", and {} cannot be told from it", best.tied.size()));
}

std::string sentence_of_capacity(const CapacityView& capacity, bool with_config) {
  const std::string place = name_of_place(capacity, with_config);
  if (const std::string note = note_on_range(capacity); !note.empty())
    return formatted("The capacity of {} is not known, as it {}.", place, note);
  return formatted("The capacity of {} is {}={}{}.", place, capacity.key, shown_figure(capacity.value, ""),
                   in_brackets(shown_range(capacity, "")));
}

std::string name_of_target(const TargetView& target, bool with_config) {
  return formatted("{} of {}", target.target.metric, name_of_place(target, with_config));
}

std::string describe_goals(const GoalsView& goals, bool all, bool as_markdown) {
  GoalWriter writer(all, as_markdown);
  for (const BestView& best : goals.best) writer.add_race(best);
  writer.add_capacities(goals);
  writer.add_targets(goals.targets);
  return writer.text;
}

}  // namespace sweepd
