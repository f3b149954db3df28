#include "envmgr/own_code/own_code.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "envmgr/git/git_command.hpp"
#include "envmgr/own_code/python_guard.hpp"

namespace sweepd {
namespace {

Path real_path(const Path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(path, ignored);
}

/// The venv or conda prefix that a path lies in, below `top`.
std::optional<Path> environment_around(const Path& top, Path path) {
  for (; path_below(top, path).value_or("") != ""; path = path.parent_path()) {
    if (is_environment(path)) return path;
  }
  return std::nullopt;
}

}  // namespace

bool is_environment(const Path& folder) {
  return is_present(folder / "pyvenv.cfg") || is_folder(folder / "conda-meta");
}

std::optional<Path> path_below(const Path& folder, const Path& path) {
  const Path below = path.lexically_relative(folder);
  if (below.empty() || *below.begin() == "..") return std::nullopt;
  return below == "." ? Path() : below;
}

std::optional<Path> place_in(const CallersTree& tree, const Path& path) {
  if (!path.is_absolute()) return std::nullopt;
  // The second is for a link in the tree that leads out of it.
  for (const Path& real : {real_path(path), real_path(path.parent_path()) / path.filename()}) {
    const bool is_shared = std::any_of(tree.shared.begin(), tree.shared.end(),
                                       [&](const std::string& folder) { return path_below(folder, real); });
    if (is_shared) return std::nullopt;
    for (const std::string& top : tree.folders) {
      if (auto below = path_below(top, real)) return environment_around(top, real) ? std::nullopt : below;
    }
  }
  return std::nullopt;
}

CallersTree callers_tree_at(Workshop& workshop, const Path& repository) {
  constexpr std::string_view kLabel = "worktree ";
  const Checkout checkout{.repo = repository};
  const CommandResult list =
      Git(workshop, checkout).run_quietly(repository, {"worktree", "list", "--porcelain"});
  std::set<std::string> tops{real_path(repository)};
  for (const std::string& line : split(list.out, '\n')) {
    if (line.starts_with(kLabel)) tops.insert(real_path(line.substr(kLabel.size())));
  }
  return {{tops.rbegin(), tops.rend()}};
}

std::optional<Path> path_into(const CallersTree& tree, const std::string& text) {
  for (const std::string& top : tree.folders) {
    for (std::size_t at = text.find(top); at != std::string::npos; at = text.find(top, at + 1)) {
      Path path = text.substr(at, text.find_first_of(kEndsOfPath, at + top.size()) - at);
      if (place_in(tree, path)) return path;
    }
  }
  return std::nullopt;
}

CallersTree survey_callers_tree(Workshop& workshop, const Recipe& recipe,
                                const std::vector<Variables>& layers) {
  CallersTree tree = callers_tree_at(workshop, recipe.checkouts.at(0).repo);
  if (place_in(tree, recipe.sweep_dir).value_or("") != "") tree.shared.push_back(recipe.sweep_dir);
  for (const Variables& variables : layers) {
    for (const auto& [name, value] : variables) {
      for (const std::string& entry : is_search_path(name) ? split(value, ':') : Strings()) {
        if (const auto place = place_in(tree, entry)) tree.entries[entry] = *place;
      }
    }
  }
  return tree;
}

void relink_to_checkout(Workshop& workshop, const Environment& environment) {
  const Recipe& recipe = workshop.request.recipe;
  if (!recipe.callers_tree) return;
  const Path& source = environment.checkouts.at("");
  const std::string listing =
      Git(workshop, recipe.checkouts.at(0)).run_quietly(source, {"ls-files", "--stage", "-z"}).out;
  for (const std::string& entry : split(listing, '\0')) {
    if (!entry.starts_with("120000 ")) continue;
    const Path link = source / entry.substr(entry.find('\t') + 1);
    std::error_code is_no_link;
    const auto place = place_in(*recipe.callers_tree, std::filesystem::read_symlink(link, is_no_link));
    // What the checkout lacks is data that git ignores.
    if (!place || !is_present(source / *place)) continue;
    std::filesystem::remove(link);
    std::filesystem::create_symlink(source / *place, link);
  }
}

void redirect_to_checkout(const Workshop& workshop, Environment& environment) {
  const std::optional<CallersTree>& tree = workshop.request.recipe.callers_tree;
  if (!tree) return;
  const Path& source = environment.checkouts.at("");
  for (const auto& [entry, place] : tree->entries)
    environment.redirects[entry] = place.empty() ? source : source / place;
  environment.python_guard = install_python_guard(workshop.cache);
  overlay(environment.variables, {{"SWEEPD_GUARD", environment.python_guard},
                                  {"SWEEPD_CALLERS_TREES", join(tree->folders, "\n")},
                                  {"SWEEPD_SHARED", join(tree->shared, "\n")}});
}

}  // namespace sweepd
