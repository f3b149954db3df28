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

void supply_password(Variables& variables, const std::string& url) {
  if (const std::string masked = without_passwords(url); masked != url)
    supply_git_logins(variables, {{masked, url}});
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
  // Or it would take a damaged mirror for a folder of any repository that the state directory is in.
  command.variables["GIT_CEILING_DIRECTORIES"] = workshop.request.cache;
  GitLogins logins = workshop.adopted_addresses();
  if (const std::string url = workshop.reveal(checkout.repo); url != checkout.repo)
    logins.emplace_back(checkout.repo, url);
  supply_git_logins(command.variables, logins);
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

void Git::adopt_remotes_of(const Path& clone) const {
  const std::string listing =
      run_quietly(clone, {"config", "-z", "--get-regexp", R"(^remote\..*\.url$)"}).out;
  for (const std::string& entry : split(listing, '\0'))
    workshop.adopt_address(entry.substr(entry.find('\n') + 1));
}

}  // namespace sweepd
