#pragma once

#include "runners/step.hpp"

namespace sweepd {

bool is_warm(const StepSpec& spec);
void mark_as_warm(const StepSpec& spec);
/// Whether the compile caches exist, and whether they were written to since the step began.
void note_caches(const StepSpec& spec, ExitRecord& record);

}  // namespace sweepd
