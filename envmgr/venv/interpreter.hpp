#pragma once

#include "envmgr/cache/cache.hpp"

namespace sweepd {

struct Interpreter {
  Path path;  ///< With links and shims resolved.
  std::string version;
  std::string build;  ///< Changes whenever the binary does.
  bool has_ensurepip = false;
};

/// The Python that `env.python` means. Throws an input error if there is none.
Interpreter find_interpreter(const Cache& cache, const Recipe& recipe, const Variables& variables,
                             const std::string& tool_path);

/// micromamba, mamba or conda, whichever is found first. Throws an input error if none is.
Path find_conda(const Location& needed_by, const std::string& search_path);

/// Throws an input error, with a remedy, if a program that these configs need is missing.
void require_tools(const Cache& cache, const Recipe& recipe, const std::vector<Config>& configs,
                   const Variables& variables, const std::string& tool_path);

}  // namespace sweepd
