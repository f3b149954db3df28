#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/remote/feature.hpp"
#include "daemon/remote/messages.hpp"
#include "sweeps/read/overrides.hpp"
#include "sweeps/spec/limits.hpp"
#include "sweeps/spec/recipe.hpp"

namespace sweepd {
namespace {

/// The paths in a text that start with "../", and lead to nothing above the sweep. They may not exist.
void add_paths_in(const std::string& text, const Path& base, const Path& sweep, SweepNeeds& needs) {
  for (std::size_t at = 0; (at = text.find("../", at)) != std::string::npos;) {
    const std::size_t end = std::min(text.find_first_of(" \t\r\n\"'`;|&<>()[]{},:=$*?#", at), text.size());
    const Path path = resolve_path(base, text.substr(at, end - at));
    if (!is_within(sweep, path) && !is_within(path, sweep)) needs.others.push_back(path);
    at = end;
  }
}

void add_needs_of(const YamlNode& node, const std::string& parent, const Path& folder, SweepNeeds& needs) {
  if (node.key == "pass_env" && node.is_scalar()) needs.pass_env.push_back(node.text);
  if (parent == "pass_env") needs.pass_env.push_back(node.text);
  if (node.is_scalar() && is_one_of(node.key, {"ref", "start", "end"})) needs.revisions.push_back(node.text);
  if (node.is_scalar() && !folder.empty()) {
    if (node.key != "repo") add_paths_in(node.text, folder, folder, needs);
    const Path path = resolve_path(folder, node.text);
    if (node.key == "repo" && !is_remote_repository(node.text))
      (is_folder(path) ? needs.repositories : needs.others).push_back(path);
  }
  for (const YamlNode& child : node.children) add_needs_of(child, node.key, folder, needs);
}

YamlNode yaml_if_present(const Path& file) {
  return parse_yaml(is_present(file) ? read_text_file(file, kMaxYamlSize) : "", file);
}

// It judges nothing. The host reads the sweep, with its own defaults.
SweepNeeds find_needs(const FindNeeds& request) {
  SweepNeeds needs;
  Path folder = request.folder;
  if (!folder.empty() && request.is_bisection) {
    const YamlNode bisection = yaml_if_present(folder / "config.yaml");
    for (const char* key : {"start", "end"}) {
      if (const YamlNode* end = bisection.find(key)) needs.revisions.push_back(end->text);
    }
    if (const YamlNode* sweep = bisection.find("sweep");
        sweep != nullptr && is_folder(resolve_path(folder, sweep->text)))
      needs.sweeps.push_back(folder = resolve_path(folder, sweep->text));
  }
  YamlNode settings = folder.empty() ? YamlNode() : yaml_if_present(folder / "sweep.yaml");
  for (const std::string& setting : request.settings) {
    try {
      apply_setting(settings, setting);
    } catch (const Error&) {
      // It may be of a job that only the host's defaults have.
    }
  }
  add_needs_of(settings, "", folder, needs);
  for (const std::string& name : folder.empty() ? Strings() : list_folder(folder / "configs")) {
    const Path file = folder / "configs" / name;
    if (!is_one_of(file.extension().string(), {".txt", ".yml", ".yaml"}) ||
        !std::filesystem::is_regular_file(file))
      continue;
    for (const Path& base : {folder, folder / "configs"})
      add_paths_in(read_text_file(file, kMaxYamlSize), base, folder, needs);
  }
  return needs;
}

}  // namespace

void add_remote_operations(Operations& operations) { operations.add(find_needs); }

}  // namespace sweepd
