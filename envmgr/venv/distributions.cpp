#include "envmgr/venv/distributions.hpp"

#include <fcntl.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

std::string header_value(const Strings& lines, std::string_view name) {
  for (const std::string& line : lines) {
    if (line.starts_with(name)) return std::string(trim(line.substr(name.size())));
  }
  return "";
}

Strings metadata_headers(const Path& entry) {
  for (const Path& candidate : {entry / "METADATA", entry / "PKG-INFO", entry}) {
    const Fd file = is_folder(candidate) ? Fd() : try_open_file(candidate, O_RDONLY | O_NONBLOCK);
    if (file) return split(read_up_to(file.get(), 16 * kKiB, candidate), '\n');
  }
  return {};
}

}  // namespace

Path site_packages(const Path& prefix) {
  for (const std::string& name : list_folder(prefix / "lib")) {
    const Path library = prefix / "lib" / name;
    // conda links python3.1 to python3.11.
    if (name.starts_with("py") && !std::filesystem::is_symlink(library) &&
        is_folder(library / "site-packages"))
      return library / "site-packages";
  }
  return {};
}

Distributions installed_distributions(const Path& prefix) {
  Distributions found;
  const Path site = site_packages(prefix);
  for (const std::string& entry : list_folder(site)) {
    if (!entry.ends_with(".dist-info") && !entry.ends_with(".egg-info")) continue;
    const Strings headers = metadata_headers(site / entry);
    const std::string name = normalise_name(header_value(headers, "Name:"));
    if (!name.empty()) found[name] = {header_value(headers, "Version:"), site / entry};
  }
  return found;
}

StringMap versions_of(const Distributions& distributions) {
  StringMap versions;
  for (const auto& [name, distribution] : distributions) versions[name] = distribution.version;
  return versions;
}

StringMap recorded_files(const Distribution& distribution, const Path& root) {
  const std::string site = distribution.metadata_folder.parent_path().lexically_relative(root).string() + "/";
  StringMap files;
  for (const std::string& line :
       split(read_file_if_present(distribution.metadata_folder / "RECORD").value_or(""), '\n')) {
    // CSV of path, hash and size, where only the path can hold a comma.
    const std::size_t size = line.rfind(',');
    const std::size_t hash =
        size == std::string::npos || size == 0 ? std::string::npos : line.rfind(',', size - 1);
    if (hash == std::string::npos || hash == 0) continue;
    const std::string name =
        line.starts_with('"') ? replace_all(line.substr(1, hash - 2), "\"\"", "\"") : line.substr(0, hash);
    const bool is_plain = !name.starts_with('/') && !contains(name, "./");
    const std::string path =
        is_plain ? site + name : resolve_path(root / site, name).lexically_relative(root).string();
    if (!path.starts_with("..")) files[path] = line.substr(hash + 1, size - hash - 1);
  }
  return files;
}

}  // namespace sweepd
