#include "base/screen.hpp"

#include <sys/ioctl.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "base/text.hpp"

namespace sweepd {
namespace {

/// By Tone.
constexpr std::array<std::string_view, 4> kPaints{"\x1b[0m", "\x1b[1;32m", "\x1b[1;31m", "\x1b[1;33m"};

std::string without_paint(std::string_view text) {
  std::string plain(text);
  if (!contains(text, "\x1b")) return plain;
  for (const std::string_view paint : kPaints) plain = replace_all(plain, paint, "");
  return plain;
}

Strings sentences_of_line(std::string_view line) {
  Strings sentences;
  for (std::size_t end = line.find(". "); end != std::string_view::npos; end = line.find(". ")) {
    sentences.emplace_back(line.substr(0, end + 1));
    line.remove_prefix(end + 2);
  }
  sentences.emplace_back(line);
  return sentences;
}

/// Its words, except that what stands in single quotes is one phrase.
Strings phrases_of_sentence(const std::string& sentence) {
  Strings phrases;
  bool is_quoted = false;
  for (const std::string& word : split(sentence, ' ')) {
    if (is_quoted) {
      phrases.back() += " " + word;
      is_quoted = !contains(word, "'");
    } else {
      phrases.push_back(word);
      is_quoted = word.starts_with('\'') && std::ranges::count(word, '\'') == 1;
    }
  }
  return phrases;
}

class LineFiller {
 public:
  LineFiller(std::size_t columns, std::size_t indent) : columns_(columns), indent_(indent) {}

  void add_sentence(const std::string& sentence) {
    if (add_whole(sentence)) return;
    for (const std::string& phrase : phrases_of_sentence(sentence)) {
      if (add_whole(phrase)) continue;
      for (const std::string& word : split(phrase, ' ')) {
        if (!add_whole(word)) add_long_word(word);
      }
    }
  }

  Strings lines{""};

 private:
  void begin_line() {
    while (lines.back().ends_with(' ')) lines.back().pop_back();
    lines.emplace_back(indent_, ' ');
    is_blank_ = true;
  }

  /// False if no line is long enough.
  bool add_whole(const std::string& piece) {
    const std::size_t width = width_of(piece);
    if (width_of(lines.back()) + (is_blank_ ? 0 : 1) + width > columns_) {
      if (indent_ + width > columns_) return false;
      begin_line();
    }
    lines.back() += is_blank_ ? piece : " " + piece;
    is_blank_ = false;
    return true;
  }

  void add_long_word(const std::string& word) {
    if (!trim(lines.back()).empty()) begin_line();
    is_blank_ = false;
    if (word.starts_with('/')) {
      lines.back() += word;
      return;
    }
    for (std::size_t at = 0; at < word.size();) {
      std::size_t end = at + std::max<std::size_t>(paint_length(std::string_view(word).substr(at)), 1);
      while (end < word.size() && (word[end] & 0xC0) == 0x80) ++end;
      const std::string character = word.substr(at, end - at);
      if (width_of(lines.back() + character) > columns_) begin_line();
      lines.back() += character;
      is_blank_ = false;
      at = end;
    }
  }

  std::size_t columns_;
  std::size_t indent_;
  bool is_blank_ = true;
};

}  // namespace

Screen own_screen() {
  const char* refusal = std::getenv("NO_COLOR");
  return {terminal_columns(STDOUT_FILENO).value_or(Screen().columns),
          is_capable_terminal(STDOUT_FILENO) && (refusal == nullptr || *refusal == '\0')};
}

bool is_capable_terminal(int fd) {
  const char* kind = std::getenv("TERM");
  return isatty(fd) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::optional<std::size_t> terminal_columns(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col <= 10) return std::nullopt;
  return size.ws_col;
}

std::string painted(const std::string& text, Tone tone, const Screen& screen) {
  if (!screen.has_colour || tone == Tone::kNone) return text;
  return std::string(kPaints.at(static_cast<std::size_t>(tone))).append(text).append(kPaints.front());
}

std::size_t paint_length(std::string_view text) {
  for (const std::string_view paint : kPaints) {
    if (text.starts_with(paint)) return paint.size();
  }
  return 0;
}

std::size_t width_of(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return text.size();
  const std::string plain = without_paint(text);
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const before = uselocale(utf8);
  std::wstring wide(plain.size() + 1, L'\0');
  const bool is_text = std::mbstowcs(wide.data(), plain.c_str(), wide.size()) < wide.size();
  const int width = is_text ? wcswidth(wide.c_str(), wide.size()) : -1;
  uselocale(before);
  return width < 0 ? plain.size() : static_cast<std::size_t>(width);
}

Strings wrapped(std::string_view line, std::size_t columns, std::size_t indent) {
  if (width_of(line) <= columns) return {std::string(line)};
  LineFiller filler(columns, std::min(indent, columns / 2));
  for (const std::string& sentence : sentences_of_line(line)) filler.add_sentence(sentence);
  if (filler.lines.front().empty()) filler.lines.erase(filler.lines.begin());
  return filler.lines;
}

std::string fitted(std::string_view text, std::size_t columns) {
  std::string result;
  for (const std::string& line : split(text, '\n')) {
    const std::size_t own_indent = std::min(line.find_first_not_of(' '), line.size());
    result += join(wrapped(line, columns, own_indent + 2), "\n") + "\n";
  }
  return result;
}

}  // namespace sweepd
