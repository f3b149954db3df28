#pragma once

#include "daemon/core/loop.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/run/extension.hpp"
#include "daemon/run/run_context.hpp"

namespace sweepd {

/// Takes a run from wherever it stands to its publication. Each stage first looks at what is stored and at
/// what is running, so recovery from a crash or a fault is just calling this again. Returns the published
/// folder, or nothing if the run was set aside, or cancelled before it began.
Async<Text> drive_run(RunContext& context, const RunExtensions& extensions);

}  // namespace sweepd
