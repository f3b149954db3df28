#include "results/extract/lines.hpp"
#include "base/text.hpp"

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

// In runs of a fixed length, which the compiler turns into vector instructions. With no NUL left, strstr()
// can search it, and that is several times quicker than memmem().
void Lines::assign(std::string_view text) {
  constexpr std::size_t kRun = 64;
  text_ = text;
  folded_.assign(text);
  folded_.resize(text.size() / kRun * kRun + kRun, '\n');
  for (char *run = folded_.data(), *end = run + folded_.size(); run != end; run += kRun) {
    for (std::size_t at = 0; at < kRun; ++at)
      run[at] =
          static_cast<char>(run[at] | ((run[at] >= 'A' && run[at] <= 'Z') || run[at] == '\0' ? ' ' : 0));
  }
  folded_.resize(text.size());
}

std::size_t Lines::find(const std::string& word, std::size_t from) const {
  const char* found = from < folded_.size() ? std::strstr(folded_.c_str() + from, word.c_str()) : nullptr;
  return found == nullptr ? std::string::npos : static_cast<std::size_t>(found - folded_.c_str());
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
  lines_.assign(is_plain ? text : plain);
  take_(lines_);
}

}  // namespace sweepd
