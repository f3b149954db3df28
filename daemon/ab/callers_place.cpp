#include "daemon/ab/callers_place.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "envmgr/git/working_tree.hpp"
#include "envmgr/installer_output.hpp"
#include "envmgr/own_code/own_code.hpp"

namespace sweepd {

std::optional<Path> CallersPlace::from_top(const Path& typed) const {
  const Path full = (top / folder / typed).lexically_normal();
  return path_below(top, full.has_filename() ? full : full.parent_path());
}

CommandResult ask_git(Workshop& workshop, const Path& folder, const Strings& arguments) {
  const Checkout nowhere{.location = {"ab"}};
  return Git(workshop, nowhere).run_quietly(folder, arguments);
}

CallersPlace find_callers_place(Workshop& workshop, const Path& directory) {
  const CommandResult found = ask_git(workshop, directory, {"rev-parse", "--show-toplevel"});
  if (!found.ok() || found.out.empty())
    fail(Fault::kInput,
         "ab compares two versions of a git repository, and {} is not inside one (git: {}); change to a "
         "folder that is",
         directory.string(), installer_reason(found.messages));
  const Path top = found.out.substr(0, found.out.size() - 1);
  return {top, path_below(top, std::filesystem::canonical(directory)).value_or("")};
}

Strings absent_submodules(Workshop& workshop, const Path& top) {
  const Checkout nowhere{.location = {"ab"}};
  const Git git(workshop, nowhere);
  Strings absent;
  for (std::vector<Path> left{""}; !left.empty();) {
    const Path below = left.back();
    left.pop_back();
    for (const auto& [name, path] : listed_submodules(git, top / below)) {
      if (path_below(top / below, (top / below / path).lexically_normal()).value_or("").empty()) continue;
      if (is_present(top / below / path / ".git")) {
        left.push_back(below / path);
      } else {
        absent.push_back(below / path);
      }
    }
  }
  return absent;
}

}  // namespace sweepd
