#include <toml++/toml.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/venv/build_inputs.hpp"
#include "envmgr/venv/distributions.hpp"
#include "envmgr/venv/installers.hpp"

namespace sweepd {
namespace {

Command uv_command(PipInput& input, const Path& prefix, const std::string& verb) {
  const auto uv = input.workshop.find_tool("uv");
  if (!uv) fail(Fault::kFailure, "uv is not on PATH; install it, or use 'installer: pip'");
  // Only pip's settings count, so that both installers are asked the same.
  Command command{.argv = {*uv, "pip", verb, "--no-config", "--no-sources", "--no-python-downloads",
                           "--color=never", "--python", prefix / "bin/python"},
                  .variables = input.workshop.installer_variables(),
                  .directory = input.directory,
                  .echo = true};
  append(command.argv, input.settings.uv_arguments(verb == "compile"));
  overlay(command.variables, input.settings.uv_variables());
  // uv keeps what a source package said of its dependencies, which may depend on how it is built.
  const Cache& cache = input.workshop.cache;
  overlay(command.variables,
          {{"UV_CACHE_DIR", cache.downloads("uv-" + cache.key_for(build_inputs(input.workshop)))},
           {"UV_NO_WRAP", "1"}});
  return command;
}

CommandResult run_uv(PipInput& input, const Command& command, bool has_cache) {
  const Fd turn = input.lock_local_builds();
  input.workshop.cache_grew = true;
  const auto run = [&](bool distrust_cache) {
    Command attempt = command;
    input.complete_for_uv(attempt);
    if (distrust_cache) attempt.argv.emplace_back("--refresh");
    CommandResult result = run_command(attempt);
    result.messages = input.with_origins(result.messages);
    return result;
  };
  return input.workshop.insist({"uv", run, has_cache && !is_listed(command.argv, "--refresh")});
}

void add_locked_file(const toml::node_view<const toml::node>& file, const Path& directory,
                     ChosenPackage& chosen) {
  const std::string url = file["url"].value_or("");
  const auto path = file["path"] ? resolve_path(directory, file["path"].value_or("")) : path_of_url(url);
  chosen.files[path ? url_of_path(*path) : url] = file["hashes"]["sha256"].value_or("");
}

/// One `[[packages]]` table of PEP 751.
ChosenPackage chosen_in_pylock(const toml::node_view<const toml::node>& package, const Path& directory) {
  ChosenPackage chosen{.name = package["name"].value_or(""), .version = package["version"].value_or("")};
  if (const toml::array* wheels = package["wheels"].as_array(); wheels != nullptr && !wheels->empty()) {
    for (const toml::node& wheel : *wheels) add_locked_file(toml::node_view(wheel), directory, chosen);
    return chosen;
  }
  for (const std::string kind : {"sdist", "archive", "directory", "vcs"}) {
    const auto source = package[kind];
    if (!source) continue;
    chosen.is_direct = kind != "sdist";
    chosen.is_editable = source["editable"].value_or(false);
    chosen.commit = source["commit-id"].value_or("");
    chosen.subdirectory = source["subdirectory"].value_or("");
    if (kind == "vcs") {
      chosen.files[formatted("{}+{}", source["type"].value_or("git"), source["url"].value_or(""))] = "";
    } else {
      add_locked_file(source, directory, chosen);
    }
    chosen.is_wheel = contains(chosen.files.begin()->first, ".whl");
  }
  return chosen;
}

/// uv hashes every local wheel that it chooses, each time, which takes seconds for PyTorch. It does not for
/// a link that comes with a hash, and local files are fingerprinted here anyway. So while resolving, a
/// folder of wheels is shown to it as a page of links with a placeholder.
Strings sources_for_resolving(PipInput& input) {
  constexpr std::string_view kFindLinks = "--find-links ";
  Strings lines = input.settings.source_lines(input.directory);
  for (std::string& line : lines) {
    const auto folder =
        line.starts_with(kFindLinks) ? path_of_url(line.substr(kFindLinks.size())) : std::nullopt;
    if (!folder || !is_folder(*folder) || input.needs_hashes()) continue;
    Strings links;
    for (const std::string& name : list_folder(*folder)) {
      const std::string fragment = name.ends_with(".whl") ? "#sha256=" + std::string(64, '0') : "";
      if (!is_folder(*folder / name))
        links.push_back(formatted(R"(<a href="{}{}"></a>)", url_of_path(*folder / name), fragment));
    }
    line = std::string(kFindLinks) +
           url_of_path(input.write(formatted("links-{}.html", &line - lines.data()), links));
  }
  return lines;
}

toml::table compile_with_uv(PipInput& input, const Path& base, const Strings& kept) {
  Strings requirements = sources_for_resolving(input);
  append(requirements, texts_of(input.requirements, PipLines::kPackages));
  Strings constraints = texts_of(input.constraints, PipLines::kPackages);
  append(constraints, kept);
  Command command = uv_command(input, base, "compile");
  command.capture = true;
  append(command.argv,
         {"--format=pylock.toml", "--no-header", "-c", input.write("constraints.txt", constraints),
          input.write("requirements.txt", requirements)});
  // uv trusts a cached index page for minutes, and a local file by its name. pip does neither.
  const bool is_fixed = input.is_all_pinned() &&
                        input.workshop.request.recipe.env.refresh != Refresh::kAlways &&
                        !input.has_local_paths() && !input.settings.has_local_sources();
  if (!is_fixed) command.argv.emplace_back("--refresh");
  try {
    return toml::parse(run_uv(input, command, true).out);
  } catch (const toml::parse_error& error) {
    fail(Fault::kFailure, "uv: its answer is not a pylock.toml: {}", error.description());
  } catch (const Error& error) {
    if (!is_fixed || !contains(error.what(), "No solution")) throw;
  }
  command.argv.emplace_back("--refresh");  // The version may be newer than the cached page.
  return toml::parse(run_uv(input, command, true).out);
}

void resolve_with_uv(PipInput& input, const Path& base, Lock& lock) {
  // pip keeps what is installed wherever it will do, and uv's resolver does not look.
  const StringMap installed = versions_of(installed_distributions(base));
  Strings kept;
  for (const auto& [name, version] : installed) {
    if (!input.lists(name)) kept.push_back(formatted("{}=={}", name, version));
  }
  toml::table pylock;
  try {
    pylock = compile_with_uv(input, base, kept);
  } catch (const Error& error) {
    const bool names_one = std::any_of(kept.begin(), kept.end(),
                                       [&](const std::string& pin) { return contains(error.what(), pin); });
    if (!names_one || input.workshop.request.recipe.env.installer != Installer::kUv) throw;
    pylock = compile_with_uv(input, base, {});
  }
  const Strings version = split_words(
      run_command({.argv = {input.workshop.find_tool("uv").value(), "--version"}, .capture = true}).out);
  lock.installer_version = version.size() > 1 ? version[1] : "";
  const toml::array* packages = pylock["packages"].as_array();
  if (packages == nullptr) return;
  for (const toml::node& package : *packages) {
    const ChosenPackage chosen = chosen_in_pylock(toml::node_view(package), input.directory);
    if (chosen.is_direct || value_or(installed, normalise_name(chosen.name)) != chosen.version)
      input.add_to_lock(chosen, lock);
  }
}

void install_with_uv(PipInput& input, const Path& prefix, const Strings& lines) {
  Strings all = input.settings.source_lines(input.directory);
  append(all, lines);
  Command command = uv_command(input, prefix, "install");
  // sweepd's store is the cache. uv's would be a second copy, and could hold an older wheel of the same name.
  append(command.argv,
         {"--no-cache", "--link-mode=hardlink", "--reinstall", "-r", input.write("locked.txt", all)});
  run_uv(input, command, false);
}

}  // namespace

const PackageInstaller kUvInstaller{resolve_with_uv, install_with_uv};

}  // namespace sweepd
