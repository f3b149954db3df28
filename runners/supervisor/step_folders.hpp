#pragma once

#include "runners/step.hpp"

namespace sweepd {

/// Makes them empty, with the submitter's rights.
void make_step_folders(const StepSpec& spec);

/// Removes those that are still empty, and notes the others. It puts the files on disk, so that an exit
/// record which survives a power cut never points at files that did not.
void close_step_folders(const StepSpec& spec, ExitRecord& record);

}  // namespace sweepd
