#include "daemon/answers/judge_run.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "daemon/analysis/answer_cases.hpp"
#include "daemon/analysis/past.hpp"
#include "daemon/protocol/layout.hpp"
#include "results/answers/judge/accepted.hpp"
#include "results/answers/judge/closeness.hpp"
#include "results/answers/text_answer.hpp"
#include "results/series/config_identity.hpp"

namespace sweepd {
namespace {

/// The accepted answers that a run is set against.
struct LineOfAnswers {
  AcceptedAnswers accepted;
  RunId run = 0;          ///< The night that has them, or 0.
  bool is_own = false;    ///< The run is a night that moves them on.
  bool replaces = false;  ///< They are its own line's, and not the main line's.
  bool has_past = false;
};

RunId last_accepting(Store& store, const RunRow& run, const std::string& line) {
  const std::set<RunId> accepting = store.answers.accepting_runs();
  const std::vector<RunRow> runs =
      accepting.empty() ? std::vector<RunRow>() : store.runs.of_line(run.sweep_identity(), line);
  const RunRow* last = nullptr;
  for (const RunRow& other : runs) {
    if (accepting.contains(other.id) && (last == nullptr || other.place > last->place)) last = &other;
  }
  return last == nullptr ? 0 : last->id;
}

/// The answers that somebody has accepted, or that a confirmation could not reproduce, each with the run that
/// it has differed since.
std::set<std::pair<SeriesKey, RunId>> answers_let_stand(const std::vector<Alert>& alerts) {
  std::set<std::pair<SeriesKey, RunId>> standing;
  for (const Alert& alert : alerts) {
    if (alert.state != AlertState::kAcknowledged && alert.state != AlertState::kNotReproduced) continue;
    for (const AlertedSeries& one : alert.series) standing.emplace(one, alert.first_run);
  }
  return standing;
}

LineOfAnswers read_line(Store& store, const RunRow& run, const RunSpec& spec) {
  if (!spec.purpose.traits().may_set_level || (run.line && !run.is_night())) return {};
  const Past past = past_for_gate(store, run, 1);
  const RunId own = run.line ? last_accepting(store, run, *run.line) : 0;
  // As for the retry of an old night.
  if (own != 0 && store.runs.get(own).place > run.place) return {};
  LineOfAnswers line{.is_own = run.line && (past.is_of_own_line || past.runs.empty() || run.line == ""),
                     .has_past = !past.runs.empty()};
  line.replaces = line.is_own && own != 0;
  line.run = line.replaces ? own : last_accepting(store, run, "");
  if (line.run == 0) return line;
  line.accepted = parse_json(store.answers.accepted(line.run).value()).get<AcceptedAnswers>();
  const auto standing = answers_let_stand(store.alerts.beside(store.runs.get(line.run), WhichAlerts::kTold));
  take_acknowledgements(line.accepted, [&](const AcceptedAnswer& one) {
    const SeriesKey key = series_of_answer(one);
    if (standing.contains({key, one.first_bad_run})) return true;
    // Of two pods that end together, only the first moves the accepted answers on. The second may open the
    // alert.
    return run.ledger != 0 && one.last_good_run != 0 &&
           std::ranges::any_of(standing, [&](const auto& alerted) {
             return alerted.first == key &&
                    store.runs.get(one.last_good_run).place < store.runs.get(alerted.second).place;
           });
  });
  if (!is_same_config({line.accepted.config, line.accepted.is_only_config},
                      {spec.baseline, spec.has_one_config()}))
    line.accepted = {};
  return line;
}

/// All that the database has to say.
struct StoredAnswers {
  StoredAnswers(Store&& store, RunId id)
      : run(store.runs.get(id)),
        spec(store.runs.spec(id)),
        configs(store.answers.of_run(id)),
        earlier(store.answers.latest_verdicts(id).value_or(RunAnswers())),
        line(read_line(store, run, spec)) {
    for (const TaskRow& task : store.tasks.list(id)) {
      if (task.state != TaskState::kSucceeded && !run.is_follow_up) open_jobs.insert(task.plan.job);
    }
  }

  RunRow run;
  RunSpec spec;
  std::map<std::string, ConfigAnswers> configs;
  RunAnswers earlier;  ///< From before a retry.
  LineOfAnswers line;
  std::set<std::string> open_jobs;  ///< A retry would add launches to them.
};

class AnswersOfRunJudge {
 public:
  AnswersOfRunJudge(StoredAnswers& stored, const StateLayout& layout)
      : stored_(stored),
        spec_(stored.spec),
        own_folder_(layout.shelf(stored.run.submitter.identity.uid, stored.run.id)),
        accepted_folder_(layout.accepted(stored.run.submitter.identity.uid, stored.run.id)),
        shelf_({own_folder_, layout.accepted(stored.run.submitter.identity.uid, stored.line.run)}) {}

  AnswersJudgement judge() {
    judge_against_baseline();
    judge_settings();
    judge_against_line();
    for (const std::vector<JudgedAnswer>* list : {&verdicts_.against_baseline, &verdicts_.against_accepted}) {
      for (const JudgedAnswer& one : *list) verdicts_.kept_files.insert(one.pair.begin(), one.pair.end());
    }
    shelf_.link_into(own_folder_, verdicts_.kept_files);
    note_files_and_names();
    reply_.verdicts = dump_json(verdicts_);
    reply_.replaced_run = verdicts_.replaced_run;
    return reply_;
  }

 private:
  /// A retry finds the files of the jobs that were whole gone, and their verdicts as good as before.
  static void restore_verdicts(std::vector<JudgedAnswer>& judged, const std::vector<JudgedAnswer>& earlier) {
    std::map<std::pair<std::string, AnswerKey>, const JudgedAnswer*> known;
    for (const JudgedAnswer& one : earlier) known[{one.config, one}] = &one;
    for (JudgedAnswer& one : judged) {
      if (one.lacks_files && known.contains({one.config, one})) one = *known.at({one.config, one});
    }
    sort_answers(judged);
  }

  /// A job's log shows what it printed anyway.
  void add_printed_lines(JudgedAnswer& judged, const AnswerCase& of) {
    const Answer* before = first_given(of.baseline);
    const Answer* after = first_given(of.configs.at(judged.config));
    const auto is_text = [&](const Answer* one) {
      return one != nullptr && one->kind == AnswerKind::kText && shelf_.has(*one);
    };
    if (is_text(before) && is_text(after))
      judged.lines = differing_lines(shelf_.text_of(*before), shelf_.text_of(*after));
  }

  void judge_printed(const AnswerCase& printed) {
    for (const auto& [config, launches] : printed.configs) {
      if (std::min(printed.baseline.size(), launches.size()) < 2 || !are_all_equal(printed.baseline) ||
          !are_all_equal(launches))
        continue;
      JudgedAnswer judged = judge_answer_alone(printed.baseline, launches, printed.rule, shelf_, 0);
      static_cast<AnswerKey&>(judged) = printed.key;
      judged.config = config;
      judged.pair.clear();
      add_printed_lines(judged, printed);
      verdicts_.printed.push_back(std::move(judged));
    }
  }

  void judge_against_baseline() {
    std::map<std::string, const ConfigAnswers*> others;
    for (const auto& [config, answers] : stored_.configs) {
      if (config != spec_.baseline) others[config] = &answers;
    }
    std::vector<AnswerCase> cases = answer_cases(spec_, stored_.configs[spec_.baseline], others);
    std::erase_if(cases, [&](const AnswerCase& one) {
      if (is_only_printed(spec_, one.key)) judge_printed(one);
      return is_only_printed(spec_, one.key);
    });
    restore_verdicts(verdicts_.printed, stored_.earlier.printed);
    std::erase_if(verdicts_.printed,
                  [](const JudgedAnswer& one) { return one.verdict != AnswerVerdict::kDifferent; });
    verdicts_.against_baseline = judge_answers(cases, shelf_);
    for (JudgedAnswer& one : verdicts_.against_baseline) {
      if (one.name == kPrintedAnswer && one.verdict == AnswerVerdict::kDifferent)
        add_printed_lines(one, *std::ranges::find(cases, one.key(), &AnswerCase::key));
    }
    restore_verdicts(verdicts_.against_baseline, stored_.earlier.against_baseline);
  }

  void judge_settings() {
    if (!spec_.purpose.traits().runs_whole_jobs) return;
    std::vector<UnlikeSetting> found = unlike_settings_of_run(spec_, stored_.configs, shelf_);
    // After a retry, the files of the jobs that were whole are gone.
    std::erase_if(found,
                  [&](const UnlikeSetting& one) { return stored_.earlier.whole_jobs.contains(one.job); });
    for (const UnlikeSetting& one : stored_.earlier.settings) {
      if (stored_.earlier.whole_jobs.contains(one.job)) found.push_back(one);
    }
    verdicts_.settings = std::move(found);
    for (const JobSpec& job : spec_.jobs) {
      if (!stored_.open_jobs.contains(job.name)) verdicts_.whole_jobs.insert(job.name);
    }
  }

  // The other configs are held to the baseline, so only that is held to the line.
  void judge_against_line() {
    LineOfAnswers& line = stored_.line;
    const AnswersOfNight night{stored_.run.id, stored_.configs[spec_.baseline],
                               [&](const AnswerKey& key) { return rule_in(spec_, key); }, line.is_own,
                               stored_.earlier.against_accepted};
    if (!line.is_own && (line.run == 0 || !spec_.has_one_config())) return;
    verdicts_.against_accepted = judge_against_accepted(night, line.accepted, shelf_);
    for (JudgedAnswer& one : verdicts_.against_accepted) one.config = spec_.baseline;
    verdicts_.accepted_run = line.run == stored_.run.id ? stored_.earlier.accepted_run : line.run;
    verdicts_.is_on_own_line = line.is_own;
    if (!line.is_own) return;
    line.accepted.config = spec_.baseline;
    line.accepted.is_only_config = spec_.has_one_config();
    // A comparison of configs that has run only once may be no nightly, so it leaves no files behind.
    if (spec_.has_one_config() || line.has_past)
      shelf_.link_into(accepted_folder_, line.accepted.file_names());
    reply_.accepted = dump_json(line.accepted);
    if (line.replaces && line.run != stored_.run.id) verdicts_.replaced_run = line.run;
  }

  void note_files_and_names() {
    std::map<std::string, std::set<std::string>> names;  // By job.
    for (const auto& [config, answers] : stored_.configs) {
      for (const AnswerKey& key : answers.keys()) {
        names[key.job].insert(key.name);
        for (const Answer* one : stored_.open_jobs.contains(key.job) ? answers.of(key) : AnswerLaunches()) {
          if (one != nullptr && one->has_file()) verdicts_.kept_files.insert(file_name_of(*one));
        }
      }
      for (const auto& [place, launches] : answers.places) names[place.first];
    }
    for (const auto& [job, own] : names) warn_of_idle_rules(spec_.job(job), own);
  }

  void warn_of_idle_rules(const JobSpec& job, const std::set<std::string>& names) {
    for (const AnswerRule& rule : job.answers) {
      const auto matches = [&](const std::string& name) { return matches_answer(rule.pattern, name); };
      if (rule.ignore != true && !job.is_partial && std::ranges::none_of(names, matches))
        reply_.warnings.push_back(formatted(
            "'{}' under the 'answers' of job '{}' matches nothing; {}", one_line(rule.pattern, 60), job.name,
            names.empty() ? "the job left nothing in $SWEEP_ANSWERS"
                          : suggest(rule.pattern, {names.begin(), names.end()})));
    }
  }

  StoredAnswers& stored_;
  const RunSpec& spec_;
  Path own_folder_;
  Path accepted_folder_;
  Shelf shelf_;
  RunAnswers verdicts_;
  AnswersJudgement reply_;
};

}  // namespace

AnswersJudgement judge_answers_of_run(const JudgeAnswers& request) {
  const StateLayout layout{request.database.parent_path()};
  StoredAnswers stored(Store(request.database, ReadOnly()), request.run);
  go_on_as(stored.run.submitter.identity);
  return AnswersOfRunJudge(stored, layout).judge();
}

}  // namespace sweepd
