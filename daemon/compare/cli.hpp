#pragma once

#include <functional>
#include <optional>

#include "daemon/analysis/messages.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/protocol/wire.hpp"

namespace sweepd {

/// `sweepctl compare`, to which other features may add.
struct CompareCommand {
  std::optional<CommandOptions> options;
  /// Each is given the comparison before it is printed.
  std::vector<std::function<void(Client&, const ComparisonView&)>> follow_ups;

  AskComparison request;
  RunName other;
  Text along;
  bool markdown = false;
  bool all = false;
  GateOptions gate;
};

}  // namespace sweepd
