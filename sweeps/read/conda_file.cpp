#include "sweeps/read/conda_file.hpp"

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/read/requirements_file.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {

static Strings selected_on_linux(const YamlNode& entry) {
  const YamlNode selector{
      .kind = YamlNode::Kind::kScalar, .location = entry.location, .text = entry.key, .key = "selector"};
  if (as_choice(selector, {"sel(linux)", "sel(unix)", "sel(osx)", "sel(win)"}) >= 2) return {};
  return entry.is_scalar() ? Strings{as_text(entry)} : as_text_list(entry);
}

void read_conda_file(const Path& file, const Path& sweep_dir, Config& config, Strings& warnings) {
  YamlNode root = parse_yaml(read_text_file(file, kMaxYamlSize), file);
  // `conda env export` writes `name` and `prefix`; where an environment lives is sweepd's choice.
  const Strings known{"name", "prefix", "channels", "dependencies", "variables"};
  // conda passes over other keys. Without `dependencies`, one is more likely a slip.
  if (root.is_map() && root.find("dependencies") != nullptr)
    std::erase_if(root.children, [&](const YamlNode& entry) {
      if (is_listed(known, entry.key)) return false;
      if (!is_one_of(entry.key, {"platforms", "category"}))
        warnings.push_back(formatted("{}: '{}' is passed over, as conda does; {}", config.file,
                                     one_line(entry.key, 60), suggest(entry.key, known)));
      return true;
    });
  const Fields fields(root, known);
  config.adds_to_configured_channels = true;
  fields.read("channels", config.channels, as_text_list);
  fields.read("variables", config.conda_variables, as_variables);
  config.pip_directory = file.parent_path();  // As conda does.
  const YamlNode* dependencies = fields.find("dependencies");
  if (dependencies == nullptr) return;

  RequirementsReader requirements(config, sweep_dir);
  for (const YamlNode& entry : as_list(*dependencies, "[python=3.11, numpy]")) {
    if (!entry.is_map()) {
      config.conda_packages.emplace_back(trim(as_text(entry)));
      if (entry.text.starts_with('-'))
        reject(entry.location, "'{}' is not a conda package; options of pip go under 'pip:'", entry.text);
      continue;
    }
    if (!entry.children.empty() && entry.children.front().key.starts_with("sel(")) {
      append(config.conda_packages, selected_on_linux(entry.children.front()));
      continue;
    }
    const YamlNode* pip = Fields(entry, {"pip"}).find("pip");
    if (pip == nullptr) continue;
    for (const YamlNode& line : as_list(*pip, "[requests]"))
      requirements.add_line(as_text(line), file, line.location.line);
  }
}

bool is_conda_list(std::string_view text) {
  const Strings lines = split(text, '\n');
  return std::any_of(lines.begin(), lines.end(), [](const std::string& line) {
    // NAME=VERSION=BUILD, which is nothing to pip.
    const Strings parts = split(trim(line), '=');
    const bool is_export = parts.size() == 3 && !parts[1].empty() && is_digit(parts[1].front()) &&
                           line.find_first_of("#<>~!;,/[@ ") == std::string::npos;
    return is_export || trim(line) == "@EXPLICIT" || line.starts_with("# $ conda create --name") ||
           line.starts_with("# packages in environment at") ||
           line.starts_with("List of packages in environment:");
  });
}

void read_conda_list(std::string_view text, const Path& file, const Path& sweep_dir, Config& config) {
  RequirementsReader requirements(config, sweep_dir);
  config.adds_to_configured_channels = true;
  const bool is_table =
      contains_any(text, {"# packages in environment at", "List of packages in environment:"});
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    const std::string entry(trim(line.substr(0, line.find(" #"))));
    if (entry.empty() || !(is_alphanumeric(entry.front()) || entry.front() == '_' || entry.front() == '/'))
      continue;
    const Strings parts = is_table ? split_words(entry) : split(entry, '=');
    if (is_table && (parts.size() < 3 || is_one_of(parts[0], {"Name", "List"}))) continue;
    if (parts.size() >= 3 && is_one_of(parts[2], {"pypi_0", "<pip>"})) {
      requirements.add_line(parts[0] + "==" + parts[1], file, number);
    } else {
      config.conda_packages.push_back(is_table ? join({parts.begin(), parts.begin() + 3}, "=") : entry);
      if (is_table && parts.size() > 3 && !is_listed(config.channels, parts[3]))
        config.channels.push_back(parts[3]);
    }
  }
}

}  // namespace sweepd
