#include "envmgr/git/working_tree.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

Path git_path(const Git& git, const Path& repository, const std::string& name) {
  return resolve_path(repository, git.run(repository, {"rev-parse", "--git-path", name}));
}

void fetch_large_files(const Git& git, const Path& folder, const Path& origin) {
  const std::string files = git.run(folder, {"ls-files", "-z", ":(attr:filter=lfs)"});
  if (files.empty()) return;
  if (!git.ask(folder, {"lfs", "version"}))
    fail(Fault::kFailure, "{} keeps {} in Git LFS, and git-lfs is not on PATH; install it", git.checkout.repo,
         one_line(files.substr(0, files.find('\0')), 100));
  git.run(folder, {"lfs", "install", "--local", "--skip-repo"});
  // Not with -c, which a remote on this host would take as the place of its own files too.
  git.run(folder, {"config", "lfs.storage", git.workshop.cache.downloads("lfs")});
  const auto pull_from = [&](const std::string& url) {
    Strings arguments{"lfs", "pull"};
    if (!url.empty()) arguments.insert(arguments.begin(), {"-c", "remote.origin.url=" + url});
    return arguments;
  };
  // CI checks out without these files unless it is told to.
  const std::string upstream = upstream_of(git, origin);
  if (origin.empty() || !git.ask(folder, pull_from(url_of_path(origin))))
    git.run(folder, pull_from(upstream.starts_with('/') ? url_of_path(upstream) : upstream));
  git.run(folder, {"config", "--unset", "lfs.storage"});
}

/// A local clone of a partial clone lacks the same files, and its settings do not say so.
bool has_partial_pack(const Path& folder) {
  std::error_code is_absent;
  return std::ranges::any_of(std::filesystem::directory_iterator(folder, is_absent),
                             [](const auto& entry) { return entry.path().extension() == ".promisor"; });
}

void add_submodule(const Git& git, const Path& folder, const Path& origin, const std::string& name,
                   const std::string& path, const Path& place) {
  const std::string key = "submodule." + name + ".url";
  const Path counterpart = !origin.empty() && is_present(origin / path / ".git") ? origin / path : Path();
  const auto address_from = [&](const std::string& superproject) {
    std::ignore = git.ask(folder, {"config", "--unset", key});
    Strings arguments{"submodule", "--quiet", "init", "--", path};
    if (!superproject.empty())
      arguments.insert(arguments.begin(), {"-c", "remote.origin.url=" + superproject});
    git.run(folder, arguments);
    return git.ask(folder, {"config", key}).value_or("");
  };
  // A relative address may be meant from where the origin was itself cloned.
  Strings addresses{counterpart, origin.empty() ? "" : git.ask(origin, {"config", key}).value_or(""),
                    address_from(upstream_of(git, origin)), address_from("")};
  std::erase(addresses, "");
  Strings update{"submodule", "update", "--", path};
  // git refuses a path by default, in case a stranger's repository names a private one.
  if (!origin.empty() || !local_folder_of(git.checkout.repo).empty())
    update.insert(update.begin(), {"-c", "protocol.file.allow=always"});
  for (const std::string& address : addresses) {
    git.run(folder, {"config", key, git.workshop.adopt_address(address)});
    if (&address == &addresses.back()) git.run(folder, update);
    if (&address == &addresses.back() || git.ask(folder, update)) break;
    remove_tree(folder / path);
    remove_tree(git_path(git, folder, "modules/" + name));
  }
  if (is_present(folder / path / ".git"))
    complete_working_tree(git, folder / path, counterpart, place / path);
}

}  // namespace

std::string upstream_of(const Git& git, const Path& clone) {
  const Strings remotes = clone.empty() ? Strings() : split_words(git.ask(clone, {"remote"}).value_or(""));
  if (remotes.empty()) return "";
  const std::string url =
      git.ask(clone, {"remote", "get-url", is_listed(remotes, "origin") ? "origin" : remotes.front()})
          .value_or("");
  return is_remote_repository(url) ? git.workshop.adopt_address(url) : resolve_path(clone, url).string();
}

bool copy_partial_clone(const Git& git, const Path& from, const Path& to) {
  const Strings promisor = split_words(
      git.ask(from, {"config", "--get-regexp", R"(^remote\..*\.promisor$)", "true"}).value_or(""));
  if (!promisor.empty()) {
    const std::string remote = promisor.front().substr(0, promisor.front().rfind('.'));
    for (const char* key : {".url", ".promisor", ".partialclonefilter"}) {
      if (const auto value = git.ask(from, {"config", remote + key}))
        git.run(to, {"config", std::string("remote.promisor") + key, git.workshop.adopt_address(*value)});
    }
  } else if (has_partial_pack(git_path(git, from, "objects/pack"))) {
    git.run(to, {"config", "remote.promisor.url", from});
    git.run(to, {"config", "remote.promisor.promisor", "true"});
  } else {
    return false;
  }
  using std::filesystem::copy_options;
  std::filesystem::copy(git_path(git, from, "objects"), git_path(git, to, "objects"),
                        copy_options::recursive | copy_options::skip_existing);
  if (const auto shallow = read_file_if_present(git_path(git, from, "shallow")))
    write_file(git_path(git, to, "shallow"), *shallow);
  return true;
}

std::vector<ListedSubmodule> listed_submodules(const Git& git, const Path& folder) {
  const std::string listing =
      git.ask(folder, {"config", "-z", "--file", ".gitmodules", "--get-regexp", R"(^submodule\..*\.path$)"})
          .value_or("");
  std::vector<ListedSubmodule> listed;
  for (const std::string& entry : split(listing, '\0')) {
    const std::size_t end = entry.find(".path\n");
    if (end == std::string::npos) continue;
    const std::size_t start = entry.find('.') + 1;
    listed.push_back({entry.substr(start, end - start), entry.substr(entry.find('\n', end) + 1)});
  }
  return listed;
}

void complete_working_tree(const Git& git, const Path& folder, const Path& origin, const Path& place) {
  fetch_large_files(git, folder, origin);
  if (!git.checkout.submodules || !is_present(folder / ".gitmodules")) return;
  for (const auto& [name, path] : listed_submodules(git, folder)) {
    if (is_listed(git.checkout.skip_submodules, (place / path).string())) continue;
    // .gitmodules may list one that is long gone.
    if (git.run(folder, {"ls-files", "--stage", "--", path}).starts_with("160000 "))
      add_submodule(git, folder, origin, name, path, place);
  }
}

}  // namespace sweepd
