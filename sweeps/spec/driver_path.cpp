#include "sweeps/spec/driver_path.hpp"

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

bool is_driver_in_system_cache() {
  const std::optional<Path> ldconfig = find_program("ldconfig", kDefaultPath);
  if (!ldconfig) return false;
  const Command listing{.argv = {*ldconfig, "-p"}, .capture = true, .timeout = Seconds(10)};
  const Strings known = split_words(run_command(listing).out);
  return is_listed(known, kCudaLibrary) && is_listed(known, kNvmlLibrary);
}

}  // namespace

Strings driver_folders_in(const std::string& library_path) {
  Strings folders;
  for (const std::string& entry : split(library_path, ':')) {
    const Path folder(entry);
    if (!folder.is_absolute() || is_listed(folders, entry)) continue;
    if (is_present(folder / kCudaLibrary) || is_present(folder / kNvmlLibrary)) folders.push_back(entry);
  }
  if (folders.empty() || is_driver_in_system_cache()) return {};
  return folders;
}

void add_to_library_path(Variables& variables, const Strings& folders) {
  if (folders.empty()) return;
  Strings entries = split(value_or(variables, "LD_LIBRARY_PATH"), ':');
  for (const std::string& folder : folders) {
    if (!is_listed(entries, folder)) entries.push_back(folder);
  }
  variables["LD_LIBRARY_PATH"] = join(entries, ":");
}

}  // namespace sweepd
