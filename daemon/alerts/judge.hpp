#pragma once

#include "daemon/alerts/messages.hpp"

namespace sweepd {

Judgement judge_run(const JudgeRun& request);

}  // namespace sweepd
