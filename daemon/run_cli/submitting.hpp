#pragma once

#include "daemon/api/messages.hpp"
#include "daemon/api/views.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/run_cli/follow.hpp"
#include "daemon/run_cli/presenter.hpp"

namespace sweepd {

/// The flags of a request for a run, with the features' own.
void add_sweep_options(CommandOptions& options, SubmitSweep& request, const Presenters& presenters,
                       Asking asking);

/// Completes a request for a run. Returns the fields that the features add.
Json complete_request(NewRunRequest& request, const Presenters& presenters);

template <typename R>
RunView ask_for_run(Client& client, R request, const Presenters& presenters) {
  const Json more = complete_request(request, presenters);
  RunView run = client.call(request, more);
  tell_warnings(run.notices.value_or(Strings()));
  return run;
}

/// Follows a run to its end, and gives the account of it. Returns the exit status.
int follow_to_end(Session& session, const Following& following, const Presenters& presenters);

/// From a word that is a sweep's name or its folder.
SweepName sweep_named(const Text& given);

}  // namespace sweepd
