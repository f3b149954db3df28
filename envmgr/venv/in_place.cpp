#include "envmgr/venv/in_place.hpp"

#include <set>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/venv/distributions.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

std::string in_place_stamp(const Path& file) {
  const auto status = status_of(file);
  return status ? formatted("{} {} {}", status->st_ino, status->st_size, modified_ns(*status)) : "gone";
}

std::set<Path> editable_projects(const Path& prefix) {
  std::set<Path> folders;
  for (const auto& [name, distribution] : installed_distributions(prefix)) {
    const Json origin = read_json_file(distribution.metadata_folder / "direct_url.json").value_or(Json());
    const auto folder = path_of_url(text_member(origin, "url"));
    if (folder && member(member(origin, "dir_info"), "editable") == true) folders.insert(*folder);
  }
  const Path site = site_packages(prefix);
  for (const std::string& name : list_folder(site)) {
    if (name.ends_with(".egg-link")) folders.insert(split(read_file(site / name) + "\n", '\n').front());
  }
  return folders;
}

bool is_built_file(const Path& path, const struct stat& status) {
  return S_ISREG(status.st_mode) &&
         ((status.st_mode & S_IXUSR) != 0 || contains(path.filename().string(), ".so.") ||
          is_one_of(path.extension().string(), {".so", ".py", ".a", ".cubin", ".ptx", ".fatbin", ".hsaco"}));
}

}  // namespace

StringMap files_built_in_place(const Environment& environment, const Recipe& recipe, const Path& home,
                               std::int64_t since_ns) {
  std::set<Path> folders =
      environment.prefix.empty() ? std::set<Path>() : editable_projects(environment.prefix);
  if (!recipe.env.install.empty()) folders.insert(working_directory(environment, recipe));
  StringMap stamps;
  for (const Path& folder : folders) {
    if (folder.native().starts_with(home.native()) || folder.empty()) continue;
    walk_tree(folder, [&](const std::string& relative, const struct stat& status) {
      const Path path = folder / relative;
      if (is_built_file(path, status) && changed_ns(status) >= since_ns) stamps[path] = in_place_stamp(path);
      return S_ISDIR(status.st_mode) && !path.filename().native().starts_with('.') &&
             path != recipe.sweep_dir / "results" && !is_present(path / "pyvenv.cfg") &&
             !is_present(path / "sweepd.db");
    });
  }
  return stamps;
}

bool are_still_in_place(const StringMap& stamps) {
  return std::all_of(stamps.begin(), stamps.end(),
                     [](const auto& entry) { return in_place_stamp(entry.first) == entry.second; });
}

}  // namespace sweepd
