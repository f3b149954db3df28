#include "sweeps/read/conda_file.hpp"

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/read/requirements_file.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {

void read_conda_file(const Path& file, const Path& sweep_dir, Config& config) {
  const YamlNode root = parse_yaml(read_text_file(file, kMaxYamlSize), file);
  // `conda env export` writes `name` and `prefix`; where an environment lives is sweepd's choice.
  const Fields fields(root, {"name", "prefix", "channels", "dependencies", "variables"});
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
    const YamlNode* pip = Fields(entry, {"pip"}).find("pip");
    if (pip == nullptr) continue;
    for (const YamlNode& line : as_list(*pip, "[requests]"))
      requirements.add_line(as_text(line), file, line.location.line);
  }
}

}  // namespace sweepd
