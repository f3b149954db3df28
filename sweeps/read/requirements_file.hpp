#pragma once

#include "sweeps/spec/recipe.hpp"

namespace sweepd {

/// Adds pip requirements to a config, and with them the local files that `-r` and `-c` name,
/// so that a run does not depend on those files staying as they are.
class RequirementsReader {
 public:
  RequirementsReader(Config& config, Path sweep_dir) : config_(config), sweep_dir_(std::move(sweep_dir)) {}

  void add_file(const Path& file) { add_file(file, false); }
  /// `line` stands at `number` in `file`.
  void add_line(const std::string& line, const Path& file, int number) {
    add_line(line, file, number, false);
  }

 private:
  void add_file(const Path& file, bool is_constraint);
  void add_line(std::string line, const Path& file, int number, bool is_constraint);
  void include(const Path& file, const Location& where, bool is_constraint);

  Config& config_;
  Path sweep_dir_;
  std::vector<Path> open_files_;
  std::size_t included_ = 0;
  Bytes size_ = 0;
};

}  // namespace sweepd
