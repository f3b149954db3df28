#include "base/text.hpp"
#include "daemon/explain/feature.hpp"
#include "daemon/explain/messages.hpp"
#include "daemon/run_cli/run_table.hpp"
#include "daemon/run_cli/submitting.hpp"
#include "results/profiles/explanation_text.hpp"

namespace sweepd {
namespace {

bool has_profiles(const ExplanationView& view) {
  return view.explanation && !view.explanation->before_profiles.empty() &&
         !view.explanation->after_profiles.empty();
}

/// What the sentence of an explanation rests on.
std::string profiled_text(const ExplanationView& view) {
  if (!view.explanation || !has_profiles(view)) return "";
  const Explanation& explanation = *view.explanation;
  return formatted(
      "Profiles of {} {}, for {} in run {}:\n{}\nA profile of each side, of {} in all:\n  {}\n  {}\n",
      one_line(with_variant(view.benchmark, view.variant)), one_line(view.metric), view.config, view.of_run,
      explanation_details(explanation),
      explanation.before_profiles.size() + explanation.after_profiles.size(),
      one_line(explanation.before_profiles.back().file, 4000),
      one_line(explanation.after_profiles.back().file, 4000));
}

std::string sentence_of_picture(const ExplanationView& view) {
  return formatted("'sweepctl report {} -o report.html' draws the profiles.", view.of_run);
}

/// As for two files, with what it is of.
Json explanation_json(const ExplanationView& view) {
  Json json = view;
  json.erase("explanation");
  json["id"] = view.run;
  if (view.explanation) json.update(*view.explanation);
  return json;
}

class ExplanationAccount : public Presenter {
 public:
  void add_options(CommandOptions& options, Asking asking) override {
    if (asking == Asking::kSweep || asking == Asking::kAb)
      options.flag("--explain", wish_.explain,
                   "If something regresses, profile both sides and name the cause");
  }

  void add_fields(Sections& fields) override { fields.add(wish_); }

  bool settle(Client& client, const RunView& run) override {
    const auto views = run.sections.get<ExplanationsSection>().explanations;
    if (!wish_.explain || views.empty() || has_ended(views.front().state)) return false;
    tell(explanation_sentence(views.front()));
    follow_run(client, {run_name(views.front().run), true, true});
    return true;
  }

  void present(const RunView& run, Presentation& shown) override {
    for (const ExplanationView& view : run.sections.get<ExplanationsSection>().explanations) {
      shown.markdown_items += "- " + markdown_text(explanation_sentence(view)) + "\n";
      if (view.run == run.id) {
        shown.headline = explanation_sentence(view);
        shown.in_place_of_table = profiled_text(view);
        if (has_profiles(view)) shown.next_steps = {sentence_of_picture(view)};
        shown.has_own_ending = true;
      } else if (!wish_.explain) {
        shown.below += explanation_sentence(view) + "\n";
      }
    }
  }

  void conclude(Session& session, RunView& run, Presentation& shown) override {
    for (const ExplanationView& view : run.sections.get<ExplanationsSection>().explanations) {
      if (session.command == ExplainRun::kName) shown.in_place_of_json = dump_json(explanation_json(view), 2);
      if (!wish_.explain || session.json) continue;
      shown.closing_sentences.emplace_back(trim(explanation_sentence(view) + "\n" + profiled_text(view)));
      // Its advice may be to explain the run, which has now been done.
      std::erase_if(shown.next_steps,
                    [](const std::string& step) { return step.starts_with("'sweepctl explain "); });
      if (has_profiles(view)) shown.next_steps.push_back(sentence_of_picture(view));
    }
  }

 private:
  ExplainWish wish_;
};

struct ExplainOptions {
  ExplainRun of_run;
  ExplainFiles of_files;
};

int explain_a_run(const ExplainRun& request, Session& session, const Presenters& presenters) {
  catch_interrupts();
  Client& client = session.client();
  const RunView run = ask_for_run(client, request, presenters);
  tell(describe_state(run) + ".");
  const int status = follow_to_end(session, {run_name(run.id), true, request.key.empty()}, presenters);
  // Its comment on a pull request is written again, with this process's credentials.
  const RunView explained =
      client.call(ShowRun{run_name(run.sections.get<ExplanationsSection>().explanations.at(0).of_run)});
  for (const auto& presenter : presenters) {
    if (!was_interrupted()) presenter->settle(client, explained);
  }
  return status;
}

int command_explain(ExplainOptions& given, Session& session, const Presenters& presenters) {
  const ExplainFiles& files = given.of_files;
  const ExplainRun& request = given.of_run;
  if (!request.run.text.empty() && files.before.empty() && files.after.empty())
    return explain_a_run(request, session, presenters);
  if (!request.run.text.empty() || files.before.empty() || files.after.empty() || request.config ||
      request.benchmark) {
    fail(Fault::kInput, "name a run, or else give only --before FILE... and --after FILE...");
  }
  const Explanation explanation = ask_worker(files, kTransferProgram);
  session.show(explanation, explanation_text(explanation));
  return 0;
}

}  // namespace

void add_explain_presenter(Presenters& presenters) { presenters.add<ExplanationAccount>(); }

void add_explain_command(CommandLine& line, Presenters& presenters) {
  auto [options, given] =
      line.add({"explain", "Name the kernel or the function behind a regression, from profiles",
                "explain last\n  sweepctl explain --before old.json.gz --after new.json.gz"},
               command_explain, presenters);
  options
      .value("RUN", "", given.of_run.run.text,
             "A run's id, or 'last': its worst regression is profiled, or else its largest gain")
      .value("--config", "NAME", given.of_run.config, "Only this config's")
      .value("--benchmark", "NAME", given.of_run.benchmark, "This benchmark, whatever its verdict")
      .value("--priority", "LEVEL", given.of_run.priority, "high, normal or low")
      .words("--before", "FILE...", 0, given.of_files.before,
             "In place of RUN: PyTorch traces, Nsight SQLite exports or folded stacks")
      .words("--after", "FILE...", 0, given.of_files.after, "And those of the other side");
}

}  // namespace sweepd
