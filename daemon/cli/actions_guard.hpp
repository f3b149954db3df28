#pragma once

#include "base/types.hpp"

namespace sweepd {

/// Keeps a stream from being read as commands by GitHub's runner, wherever it is cut into pieces: `::` at
/// the start of a line, and `##[` anywhere, get a space inside them.
class ActionsGuard {
 public:
  std::string defuse(std::string_view text) {
    std::string safe;
    for (const char c : text) {
      if ((c == ':' && colon_opens_line_) || (c == '[' && hashes_ >= 2)) safe += ' ';
      safe += c;
      colon_opens_line_ = c == ':' && is_line_blank_;
      hashes_ = c == '#' ? hashes_ + 1 : 0;
      // The runner trims Unicode's spaces too.
      is_line_blank_ = c == '\n' || c == '\r' || (is_line_blank_ && (c <= ' ' || c > '~'));
    }
    return safe;
  }

 private:
  bool is_line_blank_ = true;
  bool colon_opens_line_ = false;
  std::size_t hashes_ = 0;
};

}  // namespace sweepd
