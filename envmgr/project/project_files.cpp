#include "envmgr/project/project_files.hpp"

#include <toml++/toml.h>
#include <set>

#include "base/text.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

using TomlView = toml::node_view<const toml::node>;

toml::table parse_toml(const std::string& text, std::string_view name) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail(Fault::kInput, "{}:{}: {}; correct the file", name, error.source().begin.line, error.description());
  }
}

std::vector<TomlView> items_of(const TomlView& node) {
  std::vector<TomlView> items;
  if (const toml::array* array = node.as_array()) {
    for (const toml::node& item : *array) items.emplace_back(item);
  }
  return items;
}

class DependencyLister {
 public:
  explicit DependencyLister(const std::string& text) : file_(parse_toml(text, "pyproject.toml")) {
    add_all(file_["project"]["dependencies"]);
  }

  void add_extra(const std::string& name) {
    const TomlView project = file_["project"];
    const std::vector<TomlView> dynamic = items_of(project["dynamic"]);
    const auto is_of_extras = [](const TomlView& key) { return key == "optional-dependencies"; };
    if (project && std::none_of(dynamic.begin(), dynamic.end(), is_of_extras))
      add_named(project["optional-dependencies"], "extra", name);
  }
  void add_group(const std::string& name) { add_named(file_["dependency-groups"], "group", name); }

  Strings lines;

 private:
  void add_named(const TomlView& table, const std::string& kind, const std::string& name) {
    if (!seen_.insert(kind + " " + normalise_name(name)).second) return;
    Strings known;
    for (const auto& [key, list] : table.is_table() ? *table.as_table() : none_) {
      if (normalise_name(known.emplace_back(key.str())) == normalise_name(name))
        return add_all(TomlView(list));
    }
    fail(Fault::kInput, "the project has no {} '{}'; {}", kind, name,
         known.empty() ? "remove it" : suggest(name, known));
  }

  void add_all(const TomlView& list) {
    const std::string own_name = normalise_name(file_["project"]["name"].value_or(""));
    for (const TomlView& item : items_of(list)) {
      const std::string line = item.value_or("");
      const std::size_t open = line.find('[');
      if (item.is_table()) {
        add_group(item["include-group"].value_or(""));
      } else if (parse_requirement(line).name != own_name) {
        // A path with a placeholder means something only to the project's build.
        if (!contains(line, "{root")) lines.push_back(line);
      } else if (open != std::string::npos && !contains(line, ";")) {
        for (const std::string& extra : split(line.substr(open + 1, line.find(']') - open - 1), ','))
          add_extra(std::string(trim(extra)));
      }
    }
  }

  const toml::table file_;
  const toml::table none_;
  std::set<std::string> seen_;
};

}  // namespace

UvLock parse_uv_lock(const std::string& text) {
  const toml::table file = parse_toml(text, "uv.lock");
  UvLock lock{replace_all(file["requires-python"].value_or(""), " ", "")};
  for (const TomlView& entry : items_of(file["package"])) {
    for (const char* kind : {"editable", "virtual", "directory", "path"}) {
      const auto folder = entry["source"][kind].value<std::string>();
      if (!folder) continue;
      lock.local_folders.push_back(*folder);
      lock.local_names.emplace_back(entry["name"].value_or(""));
    }
    if (!entry["source"]["registry"]) continue;
    lock.indexes.emplace(entry["source"]["registry"].value_or(""));
    UvLock::Package& package = lock.packages.emplace_back(
        UvLock::Package{entry["name"].value_or(""), entry["version"].value_or("")});
    for (const TomlView& wheel : items_of(entry["wheels"])) {
      const std::string hash = wheel["hash"].value_or("");
      package.wheels[wheel["url"].value_or("")] = hash.starts_with("sha256:") ? hash.substr(7) : "";
    }
  }
  return lock;
}

Strings listed_dependencies(const std::string& text, const ProjectSpec& project) {
  DependencyLister lister(text);
  for (const std::string& extra : project.extras) lister.add_extra(extra);
  for (const std::string& group : project.groups) lister.add_group(group);
  return lister.lines;
}

bool describes_project(const std::string& text) {
  const toml::table file = parse_toml(text, "pyproject.toml");
  return file["project"] || file["build-system"] || file["tool"]["poetry"] || file["tool"]["uv"]["workspace"];
}

}  // namespace sweepd
