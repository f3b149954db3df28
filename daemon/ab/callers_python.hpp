// The Python in which the command of `ab` works for the caller.
#pragma once

#include "daemon/ab/command_files.hpp"
#include "daemon/ab/messages.hpp"

namespace sweepd {

/// What the Python on the caller's PATH has installed.
struct CallersPackages {
  std::string release;  ///< Such as "cpython-312". Empty if there is no Python.
  Strings folders;
  StringMap versions;  ///< By normalised name.

  /// The value of SWEEPD_CALLERS_PACKAGES, from which a side's own environment takes what it lacks.
  [[nodiscard]] std::string for_guard() const;
};
CallersPackages survey_callers_packages(Workshop& workshop, const Variables& caller);

/// If the command names a program of an environment by its path, it runs as if that environment were active.
void activate_named_environment(ReadAb& request, const CallersPlace& place);

/// For a job that uses the caller's Python. That is left as it is, so a stand-in that loads the guard goes
/// ahead of it.
std::string script_to_guard_python(Workshop& workshop, const ReadAb& request);

/// For a job whose scripts, or uv, look for an environment in the checkout: it is the one on the job's PATH.
std::string script_to_lend_environment(const CommandFiles& command, const CallersPlace& place,
                                       bool is_sides_own);

/// The harnesses and plugins that the command and the project's pytest settings call for. A project seldom
/// depends on them, and those on PATH belong to another Python.
Strings harness_packages(const CommandFiles& command, const Path& project);

}  // namespace sweepd
