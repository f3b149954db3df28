#include "daemon/compare/ranking_text.hpp"

#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/api/tones.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kRankingsShown = 20;
constexpr std::size_t kEntriesShown = 20;

/// Along several keys, it is an object.
std::string shown_value(const Json& value) {
  if (value.is_object()) {
    Strings parts;
    for (const auto& item : value.items()) parts.push_back(item.key() + "=" + shown_value(item.value()));
    return join(parts, " ");
  }
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

std::string ranking_answer(const std::string& along, const RankingView& ranking) {
  std::map<Rank, Strings> by_rank;
  for (const RankedEntry& entry : ranking.entries) by_rank[entry.rank].push_back(shown_value(entry.value));
  Strings failed;
  for (const Json& value : ranking.unranked) failed.push_back(shown_value(value));
  Strings wrong;
  for (const Json& value : ranking.different_answers) wrong.push_back(shown_value(value));
  const bool is_alone = by_rank[Rank::kTied].empty() && by_rank[Rank::kUnknown].empty();
  std::string text = formatted(
      "{}{} {}", ranking.entries.front().value.is_object() ? "" : along + " ", by_rank[Rank::kBest].front(),
      ranking.entries.size() == 1 ? (wrong.empty() ? "is the only one with a value" : "is the only one left")
      : is_alone                  ? "is best"
                                  : "looks best");
  if (const RankedEntry& best = ranking.entries.front(); best.failed > 0)
    text += formatted(", though {} of its {} launches failed", best.failed, best.failed + best.launches);
  if (const Strings& tied = by_rank[Rank::kTied]; !tied.empty())
    text += formatted(", but {} cannot be told from it", join_some(tied, 5));
  if (const Strings& unknown = by_rank[Rank::kUnknown]; !unknown.empty())
    text += formatted("; the rounds are too few to rank {}", join_some(unknown, 5));
  if (const Strings& worse = by_rank[Rank::kWorse]; !worse.empty())
    text += formatted("; {} {} worse", join_some(worse, 5), worse.size() == 1 ? "is" : "are");
  if (!failed.empty())
    text += formatted("; {} gave no such value in most launches, or lost requests", join_some(failed, 5));
  if (!wrong.empty()) text += formatted("; {} gave different answers", join_some(wrong, 5));
  return text + ".";
}

Table ranking_table(const std::string& along, const RankingView& ranking, bool all) {
  Table table({along, "MEDIAN", "TO THE BEST", "INTERVAL", "LAUNCHES", "RANK"});
  table.paint("RANK", tone_of);
  for (const RankedEntry& entry : ranking.entries) {
    if (!all && &entry == ranking.entries.data() + kEntriesShown) break;
    table.add({shown_value(entry.value), format_quantity(entry.median, ranking.unit),
               entry.rank == Rank::kBest ? "" : shown_ratio(entry.ratio),
               entry.low ? shown_ratio(entry.low) + " to " + shown_ratio(entry.high) : "",
               std::to_string(entry.launches) +
                   (entry.failed == 0 ? "" : formatted(" ({} more failed)", entry.failed)),
               std::string(name_of(entry.rank))});
  }
  return table;
}

}  // namespace

std::string describe_rankings(const RankingsView& view, bool all, bool as_markdown) {
  const auto paragraph = [&](const std::string& text) {
    return as_markdown ? markdown_text(text) + "\n\n" : one_line(text, 1000) + "\n";
  };
  std::string text;
  bool is_cut = false;
  for (const RankingView& ranking : view.rankings) {
    is_cut |= !all && ranking.entries.size() > kEntriesShown;
    if (!all && &ranking == view.rankings.data() + kRankingsShown) {
      is_cut = true;
      break;
    }
    const Table table = ranking_table(view.along, ranking, all);
    text +=
        paragraph(formatted("{}{} {} ({} is better): {}", ranking.config.empty() ? "" : ranking.config + " ",
                            shown_benchmark(ranking, true), ranking.metric, name_of(ranking.better),
                            ranking_answer(view.along, ranking)));
    text += (as_markdown ? table.markdown() : table.text()) + "\n";
  }
  if (view.rankings.empty()) text += paragraph("Nothing can be ranked.");
  if (is_cut) text += paragraph("There are more; --all shows them.");
  text += paragraph(
      formatted("A true best is called worse in at most {:g}% of runs, allowing for the choice of the best "
                "and for {}. A difference under {:g}% is a tie.",
                100 * view.error_rate, count_of(view.rankings.size(), "ranking"), 100 * view.min_effect));
  for (const std::string& note : view.notes) text += paragraph("Note: " + note + ".");
  if (!as_markdown)
    text += formatted("'sweepctl report {} -o report.html' writes a page with charts.\n", view.run);
  return text;
}

}  // namespace sweepd
