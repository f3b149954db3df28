#include "results/extract/lines.hpp"
#include "base/text.hpp"

#include <strings.h>

#include <array>
#include <bit>
#include <cstring>

namespace sweepd {
namespace {

/// Of the sequence that opens the text. One that is broken ends with its line.
std::size_t escape_length(std::string_view text) {
  const auto is_between = [&](std::size_t at, char least, char most) {
    return at < text.size() && text[at] >= least && text[at] <= most;
  };
  std::size_t at = 1;
  if (text.substr(1, 1) == "]") {
    at = std::min(text.find_first_of("\a\x1b\n", 1), text.size());
    return at + (is_between(at, '\a', '\a') ? 1 : 0);
  }
  const bool has_parameters = text.substr(1, 1) == "[";
  for (at += has_parameters ? 1 : 0; is_between(at, ' ', has_parameters ? '?' : '/');) ++at;
  return at + (is_between(at, '0', '~') ? 1 : 0);
}

}  // namespace

std::string plain_text(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t at = 0; (at = text.find('\x1b')) != std::string_view::npos;) {
    plain += text.substr(0, at);
    text.remove_prefix(at + escape_length(text.substr(at)));
  }
  plain += text;
  if (!contains(plain, "\r")) return plain;
  return replace_all(replace_all(plain, "\r\n", "\n"), "\r", "\n");
}

// It compares three of the word's letters at many places at once, in either case, and the rest only where all
// fit. The C library's searches are several times slower for short words.
std::size_t Lines::find(std::string_view word, std::size_t from) const {
  using Run = char __attribute__((vector_size(16)));
  const std::size_t last = word.size() - 1;
  // Most text lacks some sign of a word altogether.
  if (const std::size_t sign = word.find_first_of("#|/=%."); sign != std::string_view::npos)
    from = std::min(text_.find(word[sign], from + sign) - sign, text_.size());
  const auto fits = [&](std::size_t at, std::size_t letter) {
    Run run;
    std::memcpy(&run, text_.data() + at + letter, sizeof run);
    return (run | ' ') == static_cast<char>(word[letter] | ' ');
  };
  const auto may_start_in = [&](std::size_t at) {
    const auto any =
        std::bit_cast<std::array<std::uint64_t, 2>>(fits(at, 0) & fits(at, last / 2) & fits(at, last));
    return (any[0] | any[1]) != 0;
  };
  while (from + last < text_.size()) {
    while (from + last + sizeof(Run) <= text_.size() && !may_start_in(from)) from += sizeof(Run);
    for (const std::size_t end = std::min(from + sizeof(Run), text_.size() - last); from < end; ++from) {
      if ((text_[from + last] | ' ') == (word.back() | ' ') &&
          strncasecmp(text_.data() + from, word.data(), word.size()) == 0)
        return from;
    }
  }
  return std::string::npos;
}

std::string_view Lines::line_at(std::size_t position) const {
  const std::size_t start = position == 0 ? 0 : text_.rfind('\n', position - 1) + 1;
  return text_.substr(start, text_.find('\n', position) - start);
}

void LineSplitter::feed(std::string_view piece) {
  const std::size_t whole = piece.find_last_of("\r\n") + 1;
  if (whole > 0) {
    const std::size_t first = held_.empty() ? 0 : piece.find_first_of("\r\n") + 1;
    held_ += piece.substr(0, first);
    finish();
    hand_over(piece.substr(first, whole - first));
  }
  held_ += piece.substr(whole);
  if (held_.size() < kLongestLine) return;
  const std::size_t space = held_.rfind(' ') + 1;
  const std::size_t end = space > kLongestLine / 2 ? space : held_.size();
  hand_over(std::string_view(held_).substr(0, end));
  held_.erase(0, end);
}

void LineSplitter::finish() {
  hand_over(held_);
  held_.clear();
}

void LineSplitter::hand_over(std::string_view text) {
  if (text.empty()) return;
  const bool is_plain =
      text.find('\x1b') == std::string_view::npos && text.find('\r') == std::string_view::npos;
  const std::string plain = is_plain ? "" : plain_text(text);
  take_(Lines(is_plain ? text : plain));
}

}  // namespace sweepd
