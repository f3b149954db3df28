#include "envmgr/git/git_command.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {

Path require_git(const std::optional<Path>& git, const Checkout& checkout) {
  if (!git) reject(checkout.location, "a checkout needs git, which is not on PATH; install it");
  return *git;
}

void supply_password(Variables& variables, const std::string& masked, const std::string& url) {
  if (url == masked) return;
  overlay(variables, {{"GIT_CONFIG_COUNT", "2"},
                      {"GIT_CONFIG_KEY_0", "url." + url + ".insteadOf"},
                      {"GIT_CONFIG_VALUE_0", masked},
                      {"GIT_CONFIG_KEY_1", "url." + authority_of(url) + ".insteadOf"},
                      {"GIT_CONFIG_VALUE_1", authority_of(masked)}});
}

Path local_folder_of(const std::string& repo) {
  const Path folder = path_of_url(repo).value_or(repo);
  return folder.is_absolute() && is_folder(folder) ? folder : Path();
}

Git::Git(Workshop& shop, const Checkout& wanted)
    : workshop(shop), checkout(wanted), program_(require_git(shop.find_tool("git"), wanted)) {}

Command Git::command(const Path& folder, const Strings& arguments) const {
  // No maintenance: it would go on in the background, into the measurements.
  Command command{.argv = {program_, "-c", "gc.auto=0", "-c", "maintenance.auto=false"},
                  .variables = workshop.installer_variables(),
                  .directory = folder,
                  .capture = true,
                  .echo = true};
  append(command.argv, arguments);
  // git-lfs may be beside the submitter's other tools. Its files are fetched once the origin is known.
  command.variables["PATH"] += ":" + workshop.request.tool_path;
  command.variables["GIT_LFS_SKIP_SMUDGE"] = "1";
  supply_password(command.variables, checkout.repo, workshop.reveal(checkout.repo));
  return command;
}

std::string Git::run(const Path& folder, const Strings& arguments) const {
  const auto attempt = [&](bool /*distrust_cache*/) { return run_command(command(folder, arguments)); };
  return std::string(trim(workshop.insist({"git", attempt, false}).out));
}

CommandResult Git::run_quietly(const Path& folder, const Strings& arguments) const {
  Command quiet = command(folder, arguments);
  quiet.echo = false;
  return run_command(quiet);
}

std::optional<std::string> Git::ask(const Path& folder, const Strings& arguments) const {
  const CommandResult result = run_command(command(folder, arguments));
  return result.ok() ? std::optional(std::string(trim(result.out))) : std::nullopt;
}

}  // namespace sweepd
