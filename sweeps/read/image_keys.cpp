#include "sweeps/read/image_keys.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "sweeps/read/fields.hpp"

namespace sweepd {

std::string parse_image(const YamlNode& node) {
  std::string name = as_text(node);
  const auto image = registry_image(name);
  if (image && contains_any(image->login, {"/", " ", "\t", "\n", "\r", "\""})) {
    reject(node.location,
           "this password cannot be part of a name; set APPTAINER_DOCKER_USERNAME and "
           "APPTAINER_DOCKER_PASSWORD");
  }
  if (!image && image_file(name).empty()) {
    reject(node.location,
           "'{}' is no image; write docker://REGISTRY/NAME:TAG, FILE.sif, oci-archive:FILE or "
           "docker-archive:FILE",
           one_line(name.substr(name.substr(0, name.find("@sha256:")).rfind('@') + 1), 200));
  }
  return name;
}

std::vector<Mount> parse_mounts(const YamlNode& node) {
  std::vector<Mount> mounts;
  for (const std::string& text : as_one_or_list(node)) {
    Strings parts = split(text, ':');
    const bool is_read_only = parts.size() > 1 && parts.back() == "ro";
    if (parts.size() > 1 && is_one_of(parts.back(), {"ro", "rw"})) parts.pop_back();
    const bool has_target = parts.size() == 2;
    if (parts.empty() || parts.size() > 2 || parts.front().empty() ||
        (has_target && (!parts.back().starts_with('/') || parts.back() == "/"))) {
      reject(node.location, "'{}' is no mount; write SOURCE, SOURCE:/TARGET, or either with ':ro'",
             one_line(text, 200));
    }
    mounts.push_back({parts.front(), has_target ? parts.back() : "", is_read_only});
  }
  return mounts;
}

void complete_image(const Recipe& recipe, Config& config, const Location& where) {
  if (config.image.empty()) reject(where, "'backend: image' needs an 'image'");
  if (config.project || !config.python.empty()) {
    reject(where,
           "an image brings its own Python, so it takes no 'python' or 'project'; add 'packages', or install "
           "the project with 'env.install'");
  }
  const std::string file = image_file(config.image);
  if (!file.empty())
    config.image.replace(config.image.size() - file.size(), file.size(),
                         resolve_path(recipe.sweep_dir, file));
}

}  // namespace sweepd
