#include "runners/local/cgroup.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace sweepd {

std::optional<Path> writable_cgroup() {
  std::optional<std::string> place;
  for (const std::string& line : split(read_file_if_present("/proc/self/cgroup").value_or(""), '\n')) {
    if (line.starts_with("0::/")) place = line.substr(4);
  }
  for (const std::string& line : split(read_file_if_present("/proc/mounts").value_or(""), '\n')) {
    const Strings mount = split_words(line);
    if (!place || mount.size() < 3 || mount[2] != "cgroup2") continue;
    Path own = resolve_path(mount[1], *place);
    if (access(own.c_str(), W_OK) == 0 && access((own / "cgroup.procs").c_str(), W_OK) == 0) return own;
  }
  return std::nullopt;
}

void kill_cgroup(const Path& cgroup) {
  if (const Fd file = try_open_file(cgroup / "cgroup.kill", O_WRONLY)) try_write_all(file.get(), "1");
}

Seconds cgroup_cpu_time(const Path& cgroup) {
  const Strings words = split_words(read_file_if_present(cgroup / "cpu.stat").value_or(""));
  return Seconds(words.size() > 1 && words[0] == "usage_usec" ? parse_number(words[1]).value_or(0) / 1e6 : 0);
}

bool remove_cgroup(const Path& cgroup) {
  if (rmdir(cgroup.c_str()) == 0 || errno == ENOENT) return true;
  for (const std::string& name : list_folder(cgroup)) {
    if (is_folder(cgroup / name)) remove_cgroup(cgroup / name);
  }
  return rmdir(cgroup.c_str()) == 0;
}

}  // namespace sweepd
