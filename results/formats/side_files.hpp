#pragma once

#include "base/types.hpp"

namespace sweepd {

/// A file that a harness leaves beside its results. It holds none, or the same ones again.
struct SideFile {
  /// A larger one is taken for what its name says, unread.
  static constexpr Bytes kLargestChecked = 16 * kMiB;

  std::string reason;
  std::string copied_format;  ///< In which it repeats results, if it does.

  /// Whether the file is none after all, as it holds results of another kind.
  [[nodiscard]] bool is_belied_by(const Path& name, std::string_view text) const;
  [[nodiscard]] bool is_belied_by(const Path& file) const;
};

/// Those that look like side files, by their names and their neighbours.
std::map<std::string, SideFile> side_files_among(const Strings& paths);

}  // namespace sweepd
