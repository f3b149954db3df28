#pragma once

#include "daemon/daemon.hpp"

namespace sweepd {

/// Runs with the same title share an issue.
struct IssueText {
  std::string title;
  std::string body;  ///< Markdown; empty if there is nothing to report.
};

/// A run's regressions: against its baseline or, if it has one config, against the sweep's last good run.
Async<IssueText> issue_text_of(Daemon& daemon, RunId id);

}  // namespace sweepd
