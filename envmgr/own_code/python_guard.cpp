#include "envmgr/own_code/python_guard.hpp"

#include <array>
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "embedded/guarded_python.py.hpp"
#include "embedded/sitecustomize.py.hpp"
#include "embedded/sweepd_asv.py.hpp"
#include "embedded/sweepd_pytest.py.hpp"
#include "embedded/sweepd_tox.py.hpp"
#include "envmgr/venv/distributions.hpp"

namespace sweepd {

Path install_python_guard(const Cache& cache) {
  // The last is the one whose presence says that all are there.
  const std::array<std::pair<const char*, std::string_view>, 4> files{
      {{"sweepd_asv.py", kSweepdAsvPy},
       {"sweepd_pytest.py", kSweepdPytestPy},
       {"sweepd_tox.py", kSweepdToxPy},
       {"sitecustomize.py", kSitecustomizePy}}};
  // A stand-in is named after this folder, so what makes it counts too.
  std::string all(kGuardedPythonPy);
  for (const auto& [name, text] : files) all += text;
  Path folder = cache.support() / ("python-" + hash_text(all).substr(0, 12));
  if (is_present(folder / files.back().first)) return folder;
  make_directories(folder);
  for (const auto& [name, text] : files) replace_file(folder / name, text, Durability::kOnDisk);
  return folder;
}

void guard_prefix(const Path& prefix) {
  if (prefix.empty() || !is_present(prefix / "bin/python")) return;
  replace_file(
      site_packages(prefix) / "sweepd-guard.pth",
      "import os, sys; 'SWEEPD_GUARD' in os.environ and sys.path.insert(0, os.environ['SWEEPD_GUARD'])\n",
      Durability::kCached);
}

std::optional<Path> guarded_python(Workshop& workshop, const Variables& variables) {
  std::optional<Path> python = find_program("python3", value_or(variables, "PATH"));
  if (!python) python = find_program("python", value_or(variables, "PATH"));
  if (!python) return std::nullopt;
  const Command command{.argv = {*python, "-B", "-", install_python_guard(workshop.cache),
                                 workshop.cache.support(), python->parent_path()},
                        .variables = variables,
                        .directory = workshop.scratch(),
                        .input = std::string(kGuardedPythonPy),
                        .capture = true};
  // A Python that fails at this fails in a job too, if the job has any use for it.
  const CommandResult result = run_command(command);
  // A .pth file of the user's may have printed something first.
  const Strings lines = split(result.out, '\n');
  if (lines.empty() || !is_within(lines.back(), workshop.cache.support())) return std::nullopt;
  return lines.back();
}

}  // namespace sweepd
