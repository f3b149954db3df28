#pragma once

#include <set>
#include "daemon/ab/callers_place.hpp"

namespace sweepd {

struct NamedScript {
  std::string text;
  Strings words;
};

/// The command of `ab`, or its --build, with the files that it names.
class CommandFiles {
 public:
  /// One word is a script.
  CommandFiles(const Strings& command, const CallersPlace& place);

  /// Whether it, or a script that it names, has this word, or a path that ends in it.
  [[nodiscard]] bool mentions(std::string_view word) const;
  /// Whether this occurs anywhere in it, its scripts or its Python files.
  [[nodiscard]] bool has_text(std::string_view text) const;

  Strings words;
  /// What may be its benchmark, from the top. They need not exist.
  Strings paths;
  /// Those that are shell scripts, makefiles or tox's settings, and the scripts that those name.
  std::map<std::string, NamedScript> scripts;
  StringMap python_files;

 private:
  void add_path(const Path& typed, const CallersPlace& place);
  void add_implied_paths(const CallersPlace& place);
  void add_inner_scripts(const CallersPlace& place);

  std::set<std::string> mentioned_;
};

/// The venv or conda prefix in whose `bin` a program lies.
std::optional<Path> environment_of_program(const Path& program);

}  // namespace sweepd
