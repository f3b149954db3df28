#include "envmgr/image/apptainer.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace sweepd {

Path find_apptainer(const Workshop& workshop) {
  const auto found = workshop.find_tool("apptainer");
  if (!found)
    fail(Fault::kFailure, "an image needs Apptainer, and 'apptainer' is not on PATH; {}", kApptainerRemedy);
  return *found;
}

std::string apptainer_reason(const std::string& messages) {
  for (const std::string& line : split(messages, '\n')) {
    if (!contains_any(line, {"FATAL", "ERROR"})) continue;
    const std::string plain = one_line(line, 2000);
    return std::string(trim(plain.substr(plain.find(':') + 1)));
  }
  return last_line(messages);
}

Command in_image(Workshop& workshop, ImageEntry entry, Command command) {
  for (const Path& folder : {workshop.scratch(), workshop.cache.downloads("pip")})
    entry.mounts.push_back({folder, folder});
  for (const auto& [name, value] : command.variables) {
    const bool is_pips = name.starts_with("PIP_") && name != "PIP_CACHE_DIR";
    if (!is_pips && !name.ends_with("_CA_BUNDLE") && !is_one_of(name, {"SSL_CERT_FILE", "GIT_SSL_CAINFO"}))
      continue;
    for (const std::string& path : split_words(value)) {
      if (path.starts_with('/') && !path.starts_with("/dev/") && is_present(path))
        entry.mounts.push_back({path, path, true});
    }
  }
  entry.enter(command.argv, command.variables, command.directory, workshop.scratch() / "tmp");
  return command;
}

std::string try_apptainer(const Path& apptainer, const Variables& variables, const Path& scratch) {
  ImageEntry entry{apptainer, scratch / "root"};
  for (const char* folder : {"etc", "proc", "sys", "dev", "tmp", "var/tmp"})
    make_directories(entry.root / folder);
  for (const char* name : {"usr", "bin", "lib", "lib64"}) {
    const Path folder = Path("/") / name;
    if (std::filesystem::is_symlink(folder)) {
      std::filesystem::copy_symlink(folder, entry.root / name);
    } else if (is_folder(folder)) {
      make_directories(entry.root / name);
      entry.mounts.push_back({folder, folder, true});
    }
  }
  Command command{.argv = {"/bin/true"}, .variables = variables, .timeout = Seconds(60)};
  entry.enter(command.argv, command.variables, "/", scratch / "tmp");
  const CommandResult result = run_command(command);
  return result.ok() ? "" : formatted("exit {}: {}", result.status, apptainer_reason(result.messages));
}

}  // namespace sweepd
