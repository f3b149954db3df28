#include <unistd.h>

#include "base/fd.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/venv/build_inputs.hpp"
#include "envmgr/venv/installers.hpp"
#include "envmgr/venv/recent_pip.hpp"

namespace sweepd {
namespace {

/// pip reports an index that fails as a package that does not exist; only its debug log tells them apart.
std::string fetch_faults_in(const Path& log) {
  std::string faults;
  for (const std::string& line : split(read_file_if_present(log).value_or(""), '\n')) {
    if (contains(line, "Could not fetch URL") && !contains(line, " 404 ")) faults += "note: " + line + "\n";
  }
  return faults;
}

/// Once it has a log file, pip prints a failed build's output only there.
std::string failed_build_in(const Path& log) {
  std::string output;
  std::string failed;
  bool is_running = false;
  for (const std::string& line : split(read_file_if_present(log).value_or(""), '\n')) {
    const std::string_view text = std::string_view(line).substr(std::min(line.find(' '), line.size()));
    if (trim(text).starts_with("Running command ")) {
      output.clear();
      is_running = true;
    } else if (trim(text).starts_with("ERROR: ") && contains(text, " exited with ")) {
      if (std::exchange(is_running, false)) failed = output;
    } else {
      output.append(text).append("\n");
    }
  }
  return failed.empty() ? "" : failed + "[end of output]\n";
}

void run_pip(PipInput& input, const Path& prefix, const std::optional<Path>& wheel,
             const Strings& arguments) {
  const Strings pip = wheel ? Strings{*wheel / "pip"} : Strings{"-m", "pip"};
  Workshop& workshop = input.workshop;
  const Path log = workshop.scratch() / "pip.log";
  Command command{.argv = {prefix / "bin/python", "-s", "install", "--no-input",
                           "--disable-pip-version-check", "--progress-bar=off", "--log", log},
                  .variables = workshop.installer_variables(),
                  .directory = input.directory,
                  .echo = true};
  command.argv.insert(command.argv.begin() + 2, pip.begin(), pip.end());
  input.complete_for_pip(command);
  append(command.argv, arguments);
  overlay(command.variables, {{"PIP_USER", "0"},
                              {"PIP_REQUIRE_VIRTUALENV", "0"},
                              {"PIP_ROOT_USER_ACTION", "ignore"},
                              {"PYTHONSAFEPATH", "1"}});
  command.variables.erase("PYTHONPATH");
  const bool has_downloads = !list_folder(workshop.cache.downloads("pip")).empty();
  const Path cache = pip_cache_without_builds(workshop);
  command.variables["PIP_CACHE_DIR"] = cache;
  if (!input.settings.is_on("no-cache-dir")) append(command.argv, {"--cache-dir", cache});
  const Fd turn = input.lock_local_builds();
  workshop.cache_grew = true;
  const auto run = [&](bool distrust_cache) {
    remove_tree(log);
    Command attempt = command;
    if (distrust_cache) attempt.argv.emplace_back("--no-cache-dir");
    CommandResult result = run_command(attempt);
    // It was the cache, then. Another pip may be using it; that one has its own second try.
    if (distrust_cache && result.ok())
      workshop.cache.remove(CacheItem{.kind = ItemKind::kDownloads, .key = "pip"});
    if (result.ok()) return result;
    const std::string build = contains(result.messages, "above for output") ? failed_build_in(log) : "";
    try_write_all(STDERR_FILENO, build);
    result.messages = build + fetch_faults_in(log) + input.with_origins(result.messages);
    return result;
  };
  workshop.insist({"pip", run, has_downloads});
}

void resolve_with_pip(PipInput& input, const Path& base, Lock& lock) {
  const Path file = input.workshop.scratch() / "report.json";
  run_pip(input, base, stand_in_for_pip(input, base),
          {"--dry-run", "--report", file, "--src", input.workshop.scratch() / "src", "-c",
           input.write("constraints.txt", texts_of(input.constraints, PipLines::kAll)), "-r",
           input.write("requirements.txt", texts_of(input.requirements, PipLines::kAll))});
  const Json report = parse_json(read_file(file));
  lock.installer_version = report.value("pip_version", "");
  for (const Json& item : report.at("install")) input.add_to_lock(chosen_in_report(item), lock);
}

void install_with_pip(PipInput& input, const Path& prefix, const Strings& lines) {
  Strings all = texts_of(input.constraints, PipLines::kOptions);
  append(all, texts_of(input.requirements, PipLines::kOptions));
  append(all, lines);
  Strings arguments{
      "--no-deps",    "--no-compile", "--force-reinstall",           "--no-warn-script-location", "--src",
      prefix / "src", "-r",           input.write("locked.txt", all)};
  // A recent setuptools hands `setup.py develop` on to the environment's own pip, which may be too old for
  // it.
  const bool has_editable =
      std::any_of(lines.begin(), lines.end(), [](const std::string& line) { return line.starts_with("-e"); });
  const auto wheel = stand_in_for_pip(input, prefix);
  if (has_editable && wheel) arguments.emplace_back("--use-pep517");
  run_pip(input, prefix, wheel, arguments);
}

}  // namespace

ChosenPackage chosen_in_report(const Json& item) {
  const Json& source = item.at("download_info");
  const Json vcs = source.value("vcs_info", Json::object());
  const std::string url =
      (vcs.empty() ? "" : vcs.value("vcs", "git") + "+") + source.at("url").get<std::string>();
  const std::string hash = source.value("archive_info", Json::object()).value("hash", "");
  const auto path = path_of_url(url);
  return {.name = item.at("metadata").at("name"),
          .version = item.at("metadata").at("version"),
          .is_direct = item.value("is_direct", false) || source.contains("dir_info"),
          .is_editable = source.value("dir_info", Json::object()).value("editable", false),
          .is_wheel = url.substr(0, url.find('?')).ends_with(".whl"),
          .commit = vcs.value("commit_id", ""),
          .subdirectory = source.value("subdirectory", ""),
          .files = {{path ? url_of_path(*path) : url, hash.substr(hash.find('=') + 1)}}};
}

const PackageInstaller kPipInstaller{resolve_with_pip, install_with_pip};

}  // namespace sweepd
