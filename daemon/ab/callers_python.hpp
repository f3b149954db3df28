// The Python in which the command of `ab` works for the caller.
#pragma once

#include "daemon/ab/command_files.hpp"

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

/// The venv or conda prefix in whose `bin` a program lies.
std::optional<Path> environment_of_program(const Path& program);

/// The harnesses and plugins that the command and the project's pytest settings call for. A project seldom
/// depends on them, and those on PATH belong to another Python.
Strings harness_packages(const CommandFiles& command, const Path& project);

}  // namespace sweepd
