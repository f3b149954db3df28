// Text for the width and the colours of a terminal.
#pragma once

#include <optional>

#include "base/types.hpp"

namespace sweepd {

/// What text is written for. The defaults are those of a pipe.
struct Screen {
  std::size_t columns = 120;
  bool has_colour = false;
};

/// That of stdout. A terminal has colour unless it is dumb or NO_COLOR is set.
Screen own_screen();
/// Whether `fd` is a terminal that obeys escape sequences.
bool is_capable_terminal(int fd);
/// Nothing if `fd` is not a terminal that knows its size.
std::optional<std::size_t> terminal_columns(int fd);

enum class Tone { kNone, kGood, kBad, kDoubt };

std::string painted(const std::string& text, Tone tone, const Screen& screen);
/// The length of the escape sequence that opens the text, if painted() writes such; else 0.
std::size_t paint_length(std::string_view text);

/// In a terminal's columns: an accent takes none, and a Chinese character two.
std::size_t width_of(std::string_view text);

/// One line as several of at most `columns`, the later ones after `indent` spaces. It breaks between
/// sentences if it can, and keeps a quoted command together. An absolute path is never broken, so that it can
/// be copied.
Strings wrapped(std::string_view line, std::size_t columns, std::size_t indent);
/// Wraps each line that is too long, with an indent of two more than it has.
std::string fitted(std::string_view text, std::size_t columns);

}  // namespace sweepd
