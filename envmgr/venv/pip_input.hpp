#pragma once

#include <set>

#include "envmgr/venv/pip_settings.hpp"
#include "envmgr/venv/requirement.hpp"
#include "envmgr/workshop.hpp"

namespace sweepd {

/// A package as an installer reports having chosen it.
struct ChosenPackage {
  std::string name;
  std::string version;
  bool is_direct = false;  ///< Named by a URL or a path, not found in an index.
  bool is_editable = false;
  bool is_wheel = true;
  std::string commit;
  std::string subdirectory;
  /// The files that it may be installed from, by URL, each with its hash if the installer gave one.
  StringMap files;
};

/// A config's pip requirements, with passwords and variables filled in, as pip and uv both need them.
class PipInput {
 public:
  struct Line {
    std::string text;
    std::string origin;
    Requirement parsed;
  };

  explicit PipInput(Workshop& shop, const std::vector<RequirementLine>& more = {});

  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] bool is_all_pinned() const;
  [[nodiscard]] bool lists(const std::string& name) const;
  [[nodiscard]] bool has_local_paths() const;
  [[nodiscard]] bool needs_hashes() const;
  /// Everything that decides what the installer is asked.
  [[nodiscard]] Json question() const;

  /// Writes lines to a private file. Only its path goes on a command line, so passwords stay off it.
  Path write(const std::string& name, const Strings& lines);
  /// Adds `pip_args` to a command of pip's, once its files are written. No password is then on its command
  /// line, nor on those of the pip and git that it starts.
  void complete_for_pip(Command& command);
  /// The same for the git that uv starts.
  void complete_for_uv(Command& command);
  /// Turns "line 3 of <that file>" in an installer's message into the config's own file and line.
  [[nodiscard]] std::string with_origins(std::string message) const;
  /// Builds write into a local project's folder, so they take turns.
  [[nodiscard]] Fd lock_local_builds() const;

  /// Adds the package to `lock`, with the fingerprints of the local files behind it.
  void add_to_lock(const ChosenPackage& chosen, Lock& lock);

  Workshop& workshop;
  Path directory;
  Strings arguments;
  std::vector<Line> requirements;
  std::vector<Line> constraints;
  PipSettings settings;

 private:
  [[nodiscard]] const Line* line_for(const ChosenPackage& chosen) const;
  [[nodiscard]] std::string location_for(const ChosenPackage& chosen) const;
  std::string content_of(const ChosenPackage& chosen, Lock& lock) const;

  std::set<Path> written_;
  InstallerLogins logins_;
};

/// Which lines to take: options such as `--index-url`, requirements, or both.
enum class PipLines { kOptions, kPackages, kAll };
Strings texts_of(const std::vector<PipInput::Line>& lines, PipLines wanted);

}  // namespace sweepd
