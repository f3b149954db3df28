#include "envmgr/build_commands.hpp"

#include "base/clock.hpp"
#include "base/error_line.hpp"
#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/compiler_cache.hpp"
#include "envmgr/image/apptainer.hpp"
#include "envmgr/installer_output.hpp"
#include "envmgr/venv/build_inputs.hpp"
#include "envmgr/venv/pins.hpp"

namespace sweepd {
namespace {

/// Gives a tree copies of its shared files for as long as commands run in it, since they may edit any
/// file in place. Those that they leave alone are shared again afterwards.
class PrivateCopies {
 public:
  PrivateCopies(const Path& root, Path shelf) : shelf_(std::move(shelf)) {
    walk_tree(root, [&](const std::string& path, const struct stat& status) {
      if (S_ISREG(status.st_mode) && status.st_nlink > 1) copies_.push_back({root / path, stamp_of(status)});
      return true;
    });
    make_directories(shelf_);
    for (Copy& copy : copies_) {
      std::filesystem::rename(copy.path, shelved(copy));
      copy_stamped(shelved(copy), copy.path, copy.stamp);
    }
    wait_for_file_clock_tick();
    made_ns_ = file_clock_ns();
  }

  void share_again() const {
    for (const Copy& copy : copies_) {
      struct stat status {};
      if (lstat(copy.path.c_str(), &status) == 0 && changed_ns(status) < made_ns_ &&
          modified_ns(status) == copy.stamp.modified_ns) {
        std::filesystem::rename(shelved(copy), copy.path);
      }
    }
    remove_tree(shelf_);
  }

 private:
  struct Copy {
    Path path;
    FileStamp stamp;
  };
  [[nodiscard]] Path shelved(const Copy& copy) const {
    return shelf_ / std::to_string(&copy - copies_.data());
  }

  Path shelf_;
  std::vector<Copy> copies_;
  std::int64_t made_ns_ = 0;
};

struct BuildCommand {
  std::string name;
  std::string script;
  Path directory;
};

std::vector<BuildCommand> commands_of(const Recipe& recipe, const Environment& environment) {
  std::vector<BuildCommand> commands;
  commands.reserve(recipe.checkouts.size());
  for (const Checkout& checkout : recipe.checkouts) {
    commands.push_back({checkout.name.empty() ? "source.build" : "companions." + checkout.name + ".build",
                        checkout.build, environment.checkouts.at(checkout.name)});
  }
  commands.push_back({"env.install", recipe.env.install, working_directory(environment, recipe)});
  std::erase_if(commands, [](const BuildCommand& command) { return command.script.empty(); });
  return commands;
}

/// Configs with a commit of their own are built again and again, with little changed.
bool compares_commits(const EnvRequest& request) {
  return !request.config.ref.empty() ||
         (request.recipe.has_source() && request.recipe.checkouts.front().ref == kWorktree);
}

void run_build_command(Workshop& workshop, const Environment& environment, const BuildCommand& build) {
  const std::string prelude =
      workshop.reveal_passwords(activation_script(environment, workshop.request.recipe));
  workshop.say("running " + build.name);
  Command command{
      .variables = variables_for_building(workshop, environment), .directory = build.directory, .echo = true};
  command.argv = bash_command(prelude, workshop.reveal_passwords(build.script), command.variables,
                              workshop.request.secrets);
  const CommandResult result =
      run_command(environment.image ? in_image(workshop, *environment.image, command) : command);
  if (result.ok()) return;
  const std::string cause =
      replace_all(error_line(workshop.masked(result.messages)), build.directory.string() + "/", "");
  fail(classify_trouble(result.messages) == Trouble::kNoSpace ? Fault::kNoSpace : Fault::kFailure,
       "{}: exit {}{}", build.name, result.status, cause.empty() ? "" : ": " + cause);
}

}  // namespace

Variables variables_for_building(Workshop& workshop, const Environment& environment) {
  Variables variables = workshop.installer_variables();
  // Or pip and uv would install a wheel that they had built for another config.
  variables["PIP_CACHE_DIR"] = pip_cache_without_builds(workshop);
  variables["UV_CACHE_DIR"] = workshop.scratch() / "uv-cache";
  // A build's own Pythons need no guard, and an isolated one must not see it.
  Environment unguarded = environment;
  unguarded.python_guard.clear();
  activate(unguarded, variables);
  for (auto& [name, value] : variables) value = workshop.reveal_passwords(value);
  if (compares_commits(workshop.request) && !environment.image &&
      !use_compiler_cache(workshop, workshop.cache.folder(environment.key), variables))
    workshop.say("with ccache on PATH, a build after an edit would compile only what has changed");
  return variables;
}

void run_build_commands(Workshop& workshop, const Environment& environment) {
  const std::vector<BuildCommand> commands = commands_of(workshop.request.recipe, environment);
  if (commands.empty()) return;
  const bool has_prefix = !environment.prefix.empty();
  const StringMap before = has_prefix ? installed_packages(environment.prefix) : StringMap();
  const PrivateCopies copies(environment.prefix, workshop.scratch() / "shared");
  for (const BuildCommand& command : commands) run_build_command(workshop, environment, command);
  if (!has_prefix) return;
  require_pins_hold(workshop, environment.prefix, before);
  copies.share_again();
}

}  // namespace sweepd
