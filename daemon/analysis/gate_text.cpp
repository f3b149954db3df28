#include "daemon/analysis/gate_text.hpp"

#include <algorithm>
#include <cmath>

#include <climits>
#include "base/format.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/analysis/answers_text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "results/series/units.hpp"
#include "results/stats/remarks.hpp"

namespace sweepd {
namespace {

/// Rounded up, since it is a bound.
std::string at_most(double loss) {
  if (loss >= 9) return formatted("{} times", format_quantity(1 + loss, ""));
  const double steps = loss < 0.01 ? 1000 : 100;
  return formatted("{:g}%", std::ceil(loss * steps) * 100 / steps);
}

class GateWriter {
 public:
  GateWriter(const GateView& gate, const GateFacts& facts) : gate_(gate), facts_(facts) {}

  [[nodiscard]] std::string passed() const {
    const std::size_t improved = facts_.summary.count(Verdict::kImproved);
    const double bound = gate_.rules_out.value_or(0);
    const std::string worse = bound > 0 ? formatted("more than {} worse", at_most(bound)) : "worse";
    return formatted("Nothing is {} than {}{}{}.", worse, facts_.summary.level_runs > 0 ? "" : "in ",
                     baseline_,
                     improved == 0 ? "" : formatted(", and {} improved", count_of(improved, "figure")));
  }

  [[nodiscard]] std::string failed() const {
    Strings sentences;
    if (!facts_.failing_answers.empty()) sentences.push_back(different_answers());
    if (facts_.summary.has_worse_benchmark()) {
      sentences.push_back(worst_change());
    } else if (facts_.summary.has_regression()) {
      const MeanView& mean =
          *std::ranges::find(facts_.summary.summaries, Verdict::kRegressed, &MeanView::verdict);
      sentences.push_back(formatted("The geometric mean of {} regressed against {} ({}).", mean.config,
                                    baseline_, shown_ratio(mean.ratio)));
    }
    if (!gate_.alerts.empty()) sentences.push_back(sentence_of_alerts(facts_.open_alerts, sentences.empty()));
    return join(sentences, " ");
  }

  [[nodiscard]] std::string undecided(const std::vector<const Comparison*>& rows) const {
    if (!facts_.has_ended) return formatted("The run has not ended; 'sweepctl wait {}' follows it.", run_);
    if (facts_.is_cancelled)
      return formatted("The run was cancelled; 'sweepctl retry {}' runs what is left.", run_);
    if (gate_.unjudged.empty())
      return "No job gave a main figure; give one {main: true} under its job's 'metrics'.";

    const UnjudgedView& first = gate_.unjudged.front();
    if (!facts_.unmeasured.empty())
      return formatted("{} was not judged ({}); {}.{}", name_of(first), one_line(first.why, 200),
                       replace_all(facts_.unmeasured.front().remedy, "{}", std::to_string(run_)),
                       and_others());
    if (facts_.summary.too_few_rounds && rows.front()->obstacle == Obstacle::kTooFewRounds)
      return formatted("Nothing is ruled out against {}. {}", baseline_, *facts_.summary.too_few_rounds);
    return hindrance(*rows.front(), name_of(first), first.why) + and_others() + advice_on_noise(rows);
  }

  /// What the sentences before it leave unsaid of the answers. It opens with a space.
  [[nodiscard]] std::string on_answers() const {
    const ComparisonSummary& summary = facts_.summary;
    std::string text;
    if (!summary.printed.empty())
      text =
          formatted(" The output of {} differs from that of {}.", summary.printed.front().config, baseline_);
    if (gate_.state != GateState::kPassed || summary.answers.empty()) return text;
    const AnswerView& worst = summary.answers.front();
    if (worst.verdict == AnswerVerdict::kDifferent)
      return text + " Its answers differed, and that alert has ended.";
    const auto borderline = std::ranges::find_if(
        summary.answers, [](const AnswerView& one) { return one.note.starts_with("borderline"); });
    if (worst.verdict == AnswerVerdict::kClose && borderline != summary.answers.end())
      return text + formatted(" The answers are close, but {} is {}.", shown_answer(*borderline, summary),
                              one_line(borderline->note, 200));
    if (worst.verdict != AnswerVerdict::kUnknown)
      return text + formatted(" The answers are {}.", sweepd::name_of(worst.verdict));
    const auto others =
        std::ranges::count(summary.answers, AnswerVerdict::kUnknown, &AnswerView::verdict) - 1;
    return text + formatted(" Whether the answers are the same is unknown for {} ({}){}.",
                            shown_answer(worst, summary), one_line(worst.note, 200),
                            others == 0 ? "" : formatted(" and {} more", others));
  }

 private:
  static bool is_of_speed(const std::string& unit) {
    const std::string dimension = parse_unit(unit).dimension;
    return dimension == "s" || dimension.ends_with("/s");
  }

  [[nodiscard]] std::string different_answers() const {
    const AnswerView& worst = facts_.failing_answers.front();
    bool is_faster = false;
    bool is_worse = false;
    for (const ComparisonRow& row : gate_.changes) {
      if (row.config != worst.config) continue;
      is_faster |= row.verdict == Verdict::kImproved && is_of_speed(row.unit);
      is_worse |= row.verdict != Verdict::kImproved;
    }
    std::set<std::string> configs;
    for (const AnswerView& one : facts_.failing_answers) configs.insert(one.config);
    configs.erase(worst.config);
    const auto others = std::ranges::count(facts_.failing_answers, worst.config, &AnswerView::config) - 1;
    const std::string who = facts_.sides.spec.has_one_config() ? formatted("run {}", run_) : worst.config;
    return formatted("{}: {} ({}){}.",
                     is_faster && !is_worse ? who + " is faster, but its answers differ"
                                            : formatted("The answers differ in {}", who),
                     shown_answer(worst, facts_.summary), one_line(worst.note, 300),
                     others == 0 ? "" : formatted(", and {} more", others)) +
           (configs.empty()
                ? ""
                : formatted(" So do those of {}.", join_some({configs.begin(), configs.end()}, 5)));
  }

  /// "parse", "serve[rate=4] chat p99_ttft_ms", with only as much as tells it from the others.
  template <typename Figure>
  [[nodiscard]] std::string name_of(const Figure& figure) const {
    if (figure.job.empty()) return figure.config;
    return name_within_config(figure) + (facts_.sides.matchups.size() > 1 ? " of " + figure.config : "");
  }

  template <typename Figure>
  [[nodiscard]] std::string name_within_config(const Figure& figure) const {
    const std::vector<JobSpec>& jobs = facts_.sides.spec.jobs;
    const bool has_several_jobs = jobs.size() > 1 || (jobs.size() == 1 && jobs.front().cells.size() > 1);
    const bool is_plain = is_one_of(figure.metric, {"value", "time", "median", "real_time", kAnswerMetric});
    Strings parts;
    if (figure.benchmark.empty() || (has_several_jobs && figure.benchmark != figure.job))
      parts.push_back(figure.shown_job());
    parts.push_back(
        with_variant(figure.benchmark == figure.job ? figure.shown_job() : figure.benchmark, figure.variant));
    if (!is_plain) parts.push_back(figure.metric);
    std::erase(parts, "");
    return one_line(join(parts, " "), 200);
  }

  [[nodiscard]] std::string worst_change() const {
    const auto regressed = std::ranges::find(gate_.changes, Verdict::kRegressed, &ComparisonRow::verdict);
    const std::size_t others =
        facts_.summary.count(Verdict::kRegressed) + facts_.summary.count(Verdict::kMissing) - 1;
    const char* rest =
        facts_.summary.count(Verdict::kMissing) == 0 ? "regressed" : "regressed or went missing";
    const std::string more = others == 0 ? "" : formatted(", and {} more {}", others, rest);
    if (regressed == gate_.changes.end()) {
      const ComparisonRow& gone = gate_.changes.front();
      return formatted("{} is missing from {}{}.", name_within_config(gone), gone.config, more);
    }
    const std::string change = shown_change(*regressed);
    const char* direction = regressed->better == Better::kHigher ? ", where higher is better" : "";
    return formatted("{} regressed against {}{}{}.", name_of(*regressed), baseline_,
                     change.empty() ? "" : formatted(" ({}{})", change, direction), more);
  }

  [[nodiscard]] std::string how_to_run(int rounds) const {
    // A race takes a plain number for its limit.
    if (!facts_.sides.spec.races().empty())
      return formatted("set 'repeat: {{min: {}, max: {}}}'", rounds, 2 * rounds);
    return replace_all(facts_.sides.spec.purpose.traits().how_to_get_rounds, "{}", std::to_string(rounds));
  }

  [[nodiscard]] std::string hindrance(const Comparison& row, const std::string& name,
                                      const std::string& why) const {
    const char* worse = is_of_speed(facts_.series[row.series].unit) ? "slower" : "worse";
    const double loss = row.possible_loss.value_or(HUGE_VAL);
    const std::string doubt = loss > 1e6 ? formatted("{} may be far {}", name, worse)
                                         : formatted("{} may be up to {} {}", name, at_most(loss), worse);
    switch (row.obstacle) {
      case Obstacle::kNoise:
        if (facts_.summary.level_runs > 0)
          return doubt + "; one run cannot tell that from the noise between nights.";
        return formatted("{}; {} could not tell.", doubt,
                         count_of(std::min(row.launches, row.baseline_launches), "round"));
      case Obstacle::kTimer:
        return formatted(
            "{}, as its timer is too coarse; time more work or print more digits, or give a count its own "
            "unit.",
            doubt);
      case Obstacle::kSlowLaunches:
        return formatted("{} on average, as some of its launches are far {} than the rest.", doubt, worse);
      default: return formatted("{} was not judged ({}); {}.", name, one_line(why, 200), remedy(row));
    }
  }

  [[nodiscard]] std::string remedy(const Comparison& row) const {
    switch (row.obstacle) {
      case Obstacle::kOrderOfCells: return kHowToResetService;
      case Obstacle::kUnequalWork:
        return "make both sides do the same work, as with --ignore-eos for a server";
      case Obstacle::kTail:
        return how_to_run(std::max(3 * kLeastRoundsOfGate, 2 * static_cast<int>(row.launches)));
      case Obstacle::kTooFewRounds:
        return how_to_run(2 * row.rounds_to_rule_out.value_or(kLeastRoundsOfGate));
      case Obstacle::kNoBaseline: return "if it is new, let this change through with --allow-undecided";
      default: return formatted("'sweepctl logs {}' has the job's output", run_);
    }
  }

  [[nodiscard]] std::string and_others() const {
    const std::size_t others = gate_.unjudged.size() - 1;
    return others == 0 ? "" : formatted(" {} more {} not judged.", others, others == 1 ? "is" : "are");
  }

  [[nodiscard]] std::string advice_on_noise(const std::vector<const Comparison*>& rows) const {
    if (rows.front()->obstacle < Obstacle::kSlowLaunches) return "";
    if (!gate_.passing_max_loss)
      return " If it does not matter, give it {main: false} under its job's 'metrics'.";
    int rounds = 0;
    bool has_own_limit = false;
    for (const Comparison* row : rows) {
      const bool can_rounds_help = row->obstacle == Obstacle::kNoise;
      rounds = std::max(rounds, can_rounds_help ? row->rounds_to_rule_out.value_or(0) : INT_MAX);
      has_own_limit |= facts_.sides.rules.own_max_loss.contains(row->series);
    }
    const std::string limit = formatted("{:g}%", 100 * *gate_.passing_max_loss);
    const std::string passing =
        has_own_limit ? formatted("a max_loss of {}, under the job's 'metrics' too, would have passed", limit)
                      : formatted("a max_loss of {0} would have passed (--max-loss {0})", limit);
    if (rounds > kMostPracticalRounds) return formatted(" Only {}.", passing);
    return formatted(" To settle it, {}; {}.", how_to_run(rounds), passing);
  }

  const GateView& gate_;
  const GateFacts& facts_;
  std::int64_t run_ = facts_.summary.run;
  std::string baseline_ = shown_baseline(facts_.summary);
};

}  // namespace

std::string why_unjudged(const Comparison& row, const ComparisonRow& view) {
  const std::string limit = formatted("{:g}%", 100 * row.max_loss);
  switch (row.obstacle) {
    case Obstacle::kNoise: return "too noisy to rule out " + limit;
    case Obstacle::kTimer: return "its timer is too coarse to rule out " + limit;
    case Obstacle::kSlowLaunches: return "some of its launches are far worse than the rest";
    case Obstacle::kTooFewRounds: return "too few rounds to rule out " + limit;
    case Obstacle::kFailures: return "it failed more often than in the baseline";
    case Obstacle::kUnequalWork: return "the sides did different work: " + join_some(row.unequal_work, 3);
    case Obstacle::kOrderOfCells:
      return "the first cell on its service differs from the later ones, as with a prefix cache";
    default: return view.note.value_or("");
  }
}

std::string sentence_of_alerts(const std::vector<Alert>& open_alerts, bool names_loss) {
  Strings ids;
  for (const Alert& alert : open_alerts) ids.push_back(std::to_string(alert.number));
  const Alert& latest = open_alerts.back();
  const std::string which = ids.size() == 1 ? formatted("Alert {} is {}", ids.front(), name_of(latest.state))
                                            : formatted("Alerts {} are open", join_some(ids, 5));
  const auto worst =
      std::ranges::find_if(latest.series, [](const AlertedSeries& one) { return !one.recovered_in; });
  if (!names_loss || worst == latest.series.end()) return which + ".";
  const std::string size = worst->ratio() ? formatted(" ({})", shown_ratio(worst->ratio())) : "";
  return formatted("{}: {} has {} since run {}{}.", which,
                   one_line(with_variant(worst->benchmark, worst->variant), 200),
                   latest.is_of_answers ? "differed" : "been worse", latest.first_run, size);
}

std::string summary_of_gate(const GateView& gate, const GateFacts& facts,
                            const std::vector<const Comparison*>& unjudged) {
  const GateWriter writer(gate, facts);
  const auto* ab = facts.sides.spec.purpose.as<AbSpec>();
  const std::string first = ab == nullptr || ab->edited.empty() ? "" : sentence_of_edits(ab->edited) + " ";
  if (gate.state == GateState::kPassed) return first + one_line(writer.passed() + writer.on_answers(), 1000);
  return first + one_line((gate.state == GateState::kFailed ? writer.failed() : writer.undecided(unjudged)) +
                              writer.on_answers(),
                          1000);
}

}  // namespace sweepd
