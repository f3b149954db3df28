#pragma once

#include "base/subprocess.hpp"
#include "envmgr/workshop.hpp"

namespace sweepd {

constexpr const char* kApptainerRemedy =
    "install it, from your distribution or with 'micromamba create -n apptainer -c conda-forge apptainer', "
    "and put it on PATH";

/// Throws if it is not installed.
Path find_apptainer(const Workshop& workshop);
/// The line of its messages that says what went wrong.
std::string apptainer_reason(const std::string& messages);

/// A step of a build. It also sees the scratch folder, pip's cache, and the files that pip's settings name.
Command in_image(Workshop& workshop, ImageEntry entry, Command command);

/// Starts a container that is made of the host's own programs. Returns why that failed, or nothing.
std::string try_apptainer(const Path& apptainer, const Variables& variables, const Path& scratch);

}  // namespace sweepd
