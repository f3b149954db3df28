#pragma once

#include <deque>
#include <memory>

#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/registry.hpp"
#include "daemon/protocol/wire.hpp"

namespace sweepd {

/// What the features add to the account of a run.
struct Presentation {
  Text headline;          ///< The answer, which comes before all else.
  Text painted_headline;  ///< The same for a terminal, if it has colours.
  std::string verdicts;   ///< What the headline rests on.
  Text in_place_of_table;
  Text in_place_of_markdown;
  Text in_place_of_json;
  std::map<std::string, StringMap> columns;  ///< More for the table: by heading, and then by config.
  bool has_main_figure = true;               ///< A race has none, since most of its cells do not count.
  std::string above;
  std::string below;
  /// For a step summary: the items of a list, and what follows it.
  std::string markdown_items;
  std::string markdown_end;
  StringMap step_outputs;
  Strings failures;
  Strings closing_sentences;
  Strings next_steps;           ///< Sentences with a command each. The most useful is the last.
  bool has_own_ending = false;  ///< It says what failed, where the results are, and what to do next.
  Strings warnings;
  bool fails_gate = false;  ///< With --fail-on-regression, as the daemon has decided.
  int exit_status = 0;      ///< For a run that succeeded. The first that is not 0 stands.
};

enum class Asking { kSweep, kAb, kSearch, kWaiting };

/// How a feature takes part in the commands that queue, follow and show runs. They are asked in the order of
/// sweepctl's table.
// NOLINTBEGIN(misc-unused-parameters): the names document the calls.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
class Presenter : public Interface {
 public:
  virtual void add_options(CommandOptions& options, Asking asking) {}
  /// What its options add to the request for a run.
  virtual void add_fields(Sections& fields) {}
  /// Options that only `run` has.
  virtual void add_run_options(CommandOptions& options) {}
  /// Does the whole of `run` in another way, if its options ask for that, and gives the exit status.
  virtual std::optional<int> take_over(const SubmitSweep& request, Session& session) { return std::nullopt; }
  /// What its options add to the view of a run that was followed to its end.
  virtual void amend(RunView& run) {}
  /// Waits for what goes on after the run's end. True if the run may have changed.
  virtual bool settle(Client& client, const RunView& run) { return false; }
  /// Adds to a run's view what takes a request of its own.
  virtual void complete(Client& client, RunView& run) {}
  virtual void present(const RunView& run, Presentation& shown) {}
  /// After present(), for a run that was followed to its end.
  virtual void conclude(Session& session, RunView& run, Presentation& shown) {}
  virtual std::string describe_queue(const QueueView& queue) { return ""; }
};
#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

class Presenters : public Registry<Presenter> {
 public:
  /// For `results`: a flag that prints them in a feature's own form.
  struct ResultsForm {
    const char* flag;
    const char* help;
    void (*print)(Session& session, const RunName& run);
    bool is_chosen = false;
  };
  std::deque<ResultsForm> results_forms;

  void settle(Client& client, const RunView& run) const {
    for (const auto& presenter : *this) presenter->settle(client, run);
  }

  void complete(Client& client, RunView& run) const {
    for (const auto& presenter : *this) presenter->complete(client, run);
  }

  [[nodiscard]] Presentation present(const RunView& run) const {
    Presentation shown;
    for (const auto& presenter : *this) presenter->present(run, shown);
    return shown;
  }
};

}  // namespace sweepd
