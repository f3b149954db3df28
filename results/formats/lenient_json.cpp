#include "results/formats/lenient_json.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr std::size_t kValuesInOutline = 100'000;
constexpr std::size_t kItemsInOutline = 100;
constexpr std::size_t kValuesAlwaysRead = 2'000'000;

bool is_word_character(char c) { return is_alphanumeric(c) || c == '+' || c == '-' || c == '.'; }

bool is_not_finite(std::string_view word) {
  if (word.starts_with('+') || word.starts_with('-')) word.remove_prefix(1);
  if (word.empty() || !is_digit(word.front())) return is_one_of(lowercase(word), {"nan", "inf", "infinity"});
  const bool may_overflow = word.size() > 300 || word.find_first_of("eE") != std::string_view::npos;
  return may_overflow && std::isinf(std::strtod(std::string(word).c_str(), nullptr));
}

/// Cuts text into values and makes each standard JSON. The JSON library judges the rest.
class RecordScanner {
 public:
  explicit RecordScanner(std::string_view text) : text_(text) {}

  /// Skips white space. Zero at the end.
  char peek() {
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
    return at_end() ? '\0' : text_[at_];
  }
  [[nodiscard]] bool at_end() const { return at_ >= text_.size(); }

  bool accept(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  Json take_value(const std::function<bool(const Json&)>& is_wanted) {
    peek();
    const std::size_t start = at_;
    Json outline = parse(start, is_wanted != nullptr);
    if (!is_shortened_ || !is_wanted(outline)) return outline;
    // Each value takes 16 bytes in memory, however short its text.
    const std::size_t most = std::max<std::size_t>(kValuesAlwaysRead, (at_ - start) / 12);
    if (values_ > most)
      fail(Fault::kInput, "the record on line {} has {} values, past the limit of {}; split it",
           line_at(start), values_, most);
    at_ = start;
    return parse(start, false);
  }

  [[noreturn]] void refuse_here(std::string_view expected) const {
    if (at_end()) fail(Fault::kInput, "the JSON is cut off at line {}", line_at(at_));
    fail(Fault::kInput, "line {}: expected {}, found '{}'", line_at(at_), expected,
         one_line(text_.substr(at_, 30)));
  }

 private:
  Json parse(std::size_t start, bool may_shorten) {
    std::string standard;
    std::string passed_over;
    std::array<std::size_t, kMaxJsonDepth + 2> items{};
    int depth = 0;
    int skipping_from = 0;  // The depth of the list whose rest is left out.
    values_ = 0;
    is_shortened_ = false;
    do {
      if (at_end()) refuse_here("");
      const char c = text_[at_];
      if (c == '{' || c == '[') items.at(static_cast<std::size_t>(++depth)) = 0;
      if ((c == '}' || c == ']') && depth-- == skipping_from) skipping_from = 0;
      if (c == ',' && depth > 0) {
        const std::size_t count = ++items.at(static_cast<std::size_t>(depth));
        const bool is_enough = ++values_ > kValuesInOutline && count > (depth <= 2 ? kItemsInOutline : 0);
        if (may_shorten && is_enough && skipping_from == 0) {
          skipping_from = depth;
          is_shortened_ = true;
        }
      }
      passed_over.clear();
      copy_token(skipping_from == 0 ? standard : passed_over);
    } while (depth > 0 && depth <= kMaxJsonDepth);
    try {
      return parse_json(standard);
    } catch (const Error& error) {
      fail(Fault::kInput, "in the value that starts on line {}: {}", line_at(start), error.what());
    }
  }

  void copy_token(std::string& out) {
    if (text_[at_] == '"') return copy_string(out);
    const std::size_t start = at_++;
    while (is_word_character(text_[start]) && !at_end() && is_word_character(text_[at_])) ++at_;
    const std::string_view token = text_.substr(start, at_ - start);
    out += token.size() > 2 && is_not_finite(token) ? "null" : token;
  }

  void copy_string(std::string& out) {
    const std::size_t start = at_++;
    while (!at_end() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
    if (at_end()) refuse_here("");
    // Google Benchmark leaves rare control characters unescaped. A line end means that the text was cut.
    for (const char c : text_.substr(start, ++at_ - start)) {
      if (is_control(c) && c != '\n') {
        out += formatted("\\u{:04x}", static_cast<int>(c));
      } else {
        out.push_back(c);
      }
    }
  }

  [[nodiscard]] std::ptrdiff_t line_at(std::size_t position) const {
    const std::string_view before = text_.substr(0, position);
    return std::count(before.begin(), before.end(), '\n') + 1;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t values_ = 0;
  bool is_shortened_ = false;
};

}  // namespace

void for_each_json_record(std::string_view text, const std::function<void(const Json& record)>& visit,
                          const std::function<bool(const Json& outline)>& is_wanted) {
  RecordScanner scanner(text);
  for (char next = scanner.peek(); !scanner.at_end(); next = scanner.peek()) {
    if (!scanner.accept('[')) {
      if (next != '{' && next != '"' && next != '-' && !is_digit(next)) scanner.refuse_here("JSON");
      visit(scanner.take_value(is_wanted));
    } else if (!scanner.accept(']')) {
      do {
        visit(scanner.take_value(is_wanted));
      } while (scanner.accept(','));
      if (!scanner.accept(']')) scanner.refuse_here("',' or ']'");
    }
  }
}

}  // namespace sweepd
