#include "envmgr/venv/recent_pip.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/venv/distributions.hpp"

namespace sweepd {
namespace {

std::optional<Path> recent_pip_in(const Path& folder) {
  for (const std::string& name : list_folder(folder)) {
    if (is_recent_pip_wheel(name)) return folder / name;
  }
  return std::nullopt;
}

/// With no `sources`, from where the user's pip looks by itself.
void download_pip(PipInput& input, const OldPip& pip, Strings sources, const Path& folder) {
  Workshop& workshop = input.workshop;
  const Path draft = workshop.scratch() / "recent-pip";
  sources.emplace_back("pip>=22.2");
  Command command{.argv = pip.argv,
                  .variables = workshop.installer_variables(),
                  .directory = input.directory,
                  .echo = true};
  append(command.argv,
         {"download", "--no-input", "--no-cache-dir", "--disable-pip-version-check", "--progress-bar=off",
          "--only-binary=:all:", "--dest", draft, "-r", input.write("recent-pip.txt", sources)});
  overlay(command.variables, input.settings.pip_variables());
  for (const char* name : {"PIP_CONSTRAINT", "PIP_REQUIRE_HASHES"}) command.variables.erase(name);
  workshop.insist({"pip", [&](bool /*distrust_cache*/) { return pip.run(command); }, false});
  std::error_code ignored;  // Another config's builder was first.
  std::filesystem::rename(draft, folder, ignored);
  workshop.cache_grew = true;
}

}  // namespace

Path downloaded_pip(PipInput& input, const OldPip& pip) {
  Workshop& workshop = input.workshop;
  const Strings sources = input.settings.source_lines(input.directory);
  const Path folder =
      workshop.cache.downloads("recent-pip") / workshop.cache.key_for({pip.python_release, sources});
  if (const auto wheel = recent_pip_in(folder)) return *wheel;
  workshop.say(formatted("pip {} cannot say what it would install, so a newer one is fetched", pip.version));
  std::vector<Strings> choices{sources};
  // An index of one project's wheels, such as PyTorch's, may have no pip.
  if (!sources.empty() && !input.settings.is_on("no-index")) choices.emplace_back();
  std::string obstacle;
  for (const Strings& choice : choices) {
    try {
      download_pip(input, pip, choice, folder);
    } catch (const Error& error) {
      if (error.fault() == Fault::kNoSpace) throw;
      obstacle = error.what();
    }
    if (const auto wheel = recent_pip_in(folder)) return *wheel;
  }
  fail(Fault::kFailure,
       "pip {} is too old to say what it would install; put a wheel of pip 22.2 or later where the config's "
       "packages come from{} ({})",
       pip.version, pip.other_remedy, obstacle);
}

bool can_report(const std::string& version) {
  const Strings parts = split(version + ".0", '.');
  return std::pair(parse_integer(parts[0]).value_or(0), parse_integer(parts[1]).value_or(0)) >=
         std::pair<std::int64_t, std::int64_t>(22, 2);
}

bool is_recent_pip_wheel(const Path& file) {
  const std::string name = file.filename();
  return name.starts_with("pip-") && name.ends_with(".whl") && can_report(split(name, '-').at(1));
}

std::optional<Path> stand_in_for_pip(PipInput& input, const Path& prefix) {
  const std::string version = value_or(versions_of(installed_distributions(prefix)), "pip");
  if (version.empty() || can_report(version)) return std::nullopt;
  const Path library = site_packages(prefix).parent_path();
  if (auto bundled = recent_pip_in(library / "ensurepip/_bundled")) return bundled;
  return downloaded_pip(
      input, {version, library.filename(), {prefix / "bin/python", "-I", "-m", "pip"}, ", or install uv"});
}

}  // namespace sweepd
