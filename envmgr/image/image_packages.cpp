#include "envmgr/image/image_packages.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/image/apptainer.hpp"
#include "envmgr/image/image_store.hpp"
#include "envmgr/remembered.hpp"
#include "envmgr/venv/build_inputs.hpp"
#include "envmgr/venv/installers.hpp"
#include "envmgr/venv/recent_pip.hpp"

namespace sweepd {
namespace {

std::optional<Path> hosts_pip_wheel(Workshop& workshop) {
  constexpr const char* kFinding = R"(import ensurepip, glob, os, sysconfig
folder = sysconfig.get_config_var("WHEEL_PKG_DIR") or os.path.dirname(ensurepip.__file__) + "/_bundled"
print(max(glob.glob(folder + "/pip-*.whl"))))";
  const auto python = workshop.find_tool("python3");
  const CommandResult result = python
                                   ? run_command({.argv = {*python, "-I", "-c", kFinding}, .capture = true})
                                   : CommandResult{.status = 1};
  return result.ok() ? std::optional<Path>(trim(result.out)) : std::nullopt;
}

/// Starts a recent pip in the image. pip is pure Python, so one can be lent as a wheel.
Command recent_pip_for(PipInput& input, const EnvFacts& facts, ImageEntry& entry) {
  Command command{.argv = {facts.python, "-m", "pip"},
                  .variables = input.workshop.installer_variables(),
                  .directory = input.directory,
                  .echo = true};
  overlay(command.variables, input.settings.pip_variables());
  std::string version = value_or(facts.packages, "pip");
  if (can_report(version)) return command;
  const auto lend = [&](const Path& wheel) {
    entry.mounts.push_back({wheel, "/.sweepd" / wheel.filename(), true});
    command.argv = {facts.python, entry.mounts.back().target / "pip"};
    version = split(wheel.filename().string(), '-').at(1);
  };
  const auto hosts = hosts_pip_wheel(input.workshop);
  if (hosts && (version.empty() || is_recent_pip_wheel(*hosts))) {
    lend(*hosts);
    // A distribution's pip has no certificates of its own.
    if (const Path trusted = hosts_certificates(); !trusted.empty())
      command.variables.emplace("PIP_CERT", trusted);
  }
  if (version.empty())
    fail(Fault::kFailure, "'packages' needs pip, in the image or bundled with the host's python3");
  const auto run = [&](Command download) {
    if (command.variables.contains("PIP_CERT"))
      download.variables["PIP_CERT"] = command.variables["PIP_CERT"];
    return run_command(in_image(input.workshop, entry, download));
  };
  if (!can_report(version))
    lend(downloaded_pip(input, {version, facts.python_version, command.argv, "", run}));
  return command;
}

/// The folders and files on this host that pip's lines name.
std::vector<Mount> places_in(const Strings& lines, const Path& directory) {
  std::vector<Mount> mounts{{directory, directory}};
  for (const std::string& word : split_words(join(lines, " "))) {
    const std::string name = word.substr(0, word.find_first_of("[#"));
    const Path path = resolve_path(directory, path_of_url(name).value_or(name));
    if (contains(name, "/") && path != "/" && is_present(path)) mounts.push_back({path, path});
  }
  return mounts;
}

void run_pip_in_image(PipInput& input, const Lock& lock, Strings lines, const Strings& arguments,
                      const Path& target) {
  Workshop& workshop = input.workshop;
  const EnvFacts facts = ensure_image(workshop, lock).facts;
  if (facts.python.empty())
    fail(Fault::kFailure, "the image has no python3, so 'packages' cannot be added to it");
  // The image cannot see pip's configuration files, so their sources are spelt out.
  append(lines, input.settings.source_lines(input.directory));
  ImageEntry entry = bare_entry(workshop, lock);
  entry.mounts = places_in(lines, input.directory);
  if (!target.empty()) entry.mounts.push_back({target, target});
  Command command = recent_pip_for(input, facts, entry);
  append(command.argv, {"install", "--no-input", "--disable-pip-version-check", "--progress-bar=off", "-r",
                        input.write("requirements.txt", lines)});
  input.complete_for_pip(command);
  append(command.argv, arguments);
  overlay(command.variables, {{"PIP_USER", "0"},
                              {"PIP_BREAK_SYSTEM_PACKAGES", "1"},
                              {"PIP_REQUIRE_VIRTUALENV", "0"},
                              {"PIP_ROOT_USER_ACTION", "ignore"},
                              {"PIP_CACHE_DIR", pip_cache_without_builds(workshop)},
                              {"PYTHONSAFEPATH", "1"}});
  const Fd turn = input.lock_local_builds();
  workshop.cache_grew = true;
  const auto run = [&](bool /*distrust_cache*/) {
    CommandResult result = run_command(in_image(workshop, entry, command));
    result.messages = input.with_origins(result.messages);
    return result;
  };
  workshop.insist({"pip", run, false});
}

}  // namespace

Lock resolve_on_image(Workshop& workshop, const Lock& image) {
  PipInput input(workshop);
  if (input.is_empty()) return image;
  return remembered(workshop, {"pip in an image", image.image, image.image_digest, input.question()},
                    input.is_all_pinned(), [&] {
                      const Path file = workshop.scratch() / "report.json";
                      run_pip_in_image(
                          input, image, texts_of(input.requirements, PipLines::kAll),
                          {"--dry-run", "--report", file, "-c",
                           input.write("constraints.txt", texts_of(input.constraints, PipLines::kAll))},
                          {});
                      const Json report = parse_json(read_file(file));
                      Lock lock = image;
                      lock.installer = Installer::kPip;
                      lock.installer_version = text_member(report, "pip_version");
                      for (const Json& item : report.at("install"))
                        input.add_to_lock(chosen_in_report(item), lock);
                      return lock;
                    });
}

void install_beside_image(Workshop& workshop, const Lock& lock, const Path& folder) {
  if (lock.packages.empty()) return;
  PipInput input(workshop);
  Strings lines = texts_of(input.requirements, PipLines::kOptions);
  for (const LockedPackage& package : lock.packages) {
    if (package.is_editable)
      fail(Fault::kFailure, "{} is editable, which a package beside an image cannot be; leave out -e",
           package.name);
    lines.push_back(workshop.reveal(package.requirement));
  }
  make_directories(folder);
  run_pip_in_image(input, lock, lines, {"--no-deps", "--no-warn-script-location", "--target", folder},
                   folder);
}

}  // namespace sweepd
