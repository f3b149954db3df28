#include "results/extract/extractor.hpp"

#include <algorithm>
#include <set>

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// A pattern's literal text, roughly, with a line end for all else.
std::string literal_text(std::string_view pattern) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view rest = pattern.substr(at);
    const char closing = rest.starts_with("(?P<") ? '>'
                         : rest.front() == '['    ? ']'
                         : rest.front() == '{'    ? '}'
                                                  : '\0';
    if (closing != '\0') at = std::min(pattern.find(closing, at), pattern.size());
    if (rest.front() == '\\') ++at;
    text += closing != '\0' || contains("\\()|*+?^$.", rest.substr(0, 1)) ? '\n' : rest.front();
  }
  return lowercase(text);
}

/// Those that share the most pairs of letters with the pattern. Of equals, the later.
std::string nearest_lines(const std::string& pattern, const std::string& text) {
  constexpr std::size_t kShown = 3;
  const std::string literal = literal_text(pattern);
  std::set<std::string> pairs;
  for (std::size_t at = 0; at + 1 < literal.size(); ++at) pairs.insert(literal.substr(at, 2));
  std::multimap<std::ptrdiff_t, std::string> scored;
  for (const std::string& line : split(text, '\n')) {
    if (trim(line).empty()) continue;
    const std::string lower = lowercase(line);
    const auto shared = std::count_if(pairs.begin(), pairs.end(),
                                      [&](const std::string& pair) { return contains(lower, pair); });
    scored.emplace(2 * shared + (std::any_of(line.begin(), line.end(), is_digit) ? 1 : 0), line);
    if (scored.size() > kShown) scored.erase(scored.begin());
  }
  Strings shown;
  for (auto entry = scored.rbegin(); entry != scored.rend(); ++entry)
    shown.push_back("'" + one_line(trim(entry->second), 100) + "'");
  return shown.empty() ? "it is empty" : "the nearest lines are " + join(shown, ", ");
}

// In the next two, a plain space is as likely to part two numbers. It counts only beside a decimal comma, or
// where the digits before it follow a label.

/// Whether the number began before `value`, as 9.5e-05, 12,345, 12,5, 1 234,5 and -3 did before their last
/// digits.
bool begins_earlier(std::string_view before, std::string_view value) {
  static const Pattern sign(R"(\d(?:[eE][-+]|\.)$|(?:^|[\s=:(])(?:-|\x{2212})$)");
  static const Pattern mark(R"(\d[,'\x{a0}\x{202f}\x{2009}\x{2019}]$)");
  static const Pattern lone_comma(R"((?:^|[^\d,])\d+,$)");
  static const Pattern space(R"(\d $)");
  static const Pattern space_after_label(R"([:=] *\d{1,3}(?: \d\d\d)* $)");
  static const Pattern group(R"(^\d\d\d(?:\D|$))");
  if (trim(before).empty() || (before.back() == ' ' && !is_digit(before[before.size() - 2]))) return false;
  if (sign.is_in(before) || (lone_comma.is_in(before) && !contains(value, "."))) return true;
  return group.is_in(value) && (mark.is_in(before) || space_after_label.is_in(before) ||
                                (space.is_in(before) && contains(value, ",")));
}

/// Whether it goes on after `value`, as 9.5e-05, 12,345, 12,5, 1 234,5 and 12k do after their first digits.
bool goes_on(std::string_view before, std::string_view value, std::string_view after) {
  static const Pattern rest(
      R"(^(?:[eE][-+]?\d|\.\d|[,'\x{a0}\x{202f}\x{2009}\x{2019}]\d\d\d(?:\D|$)|[kKMG](?:\s|$)))");
  static const Pattern fraction(R"(^(?: \d\d\d)*,\d+(?:[^\d,.]|[,.](?:\D|$)|$))");
  static const Pattern whole(R"(^-?(?:\d+|\d{1,3}(?:[. ]\d\d\d)+)$)");
  static const Pattern label(R"([:=] *-?$)");
  static const Pattern group(R"(^ \d\d\d(?:\D|$))");
  if (after.empty() || (after.front() == ' ' && (after.size() == 1 || !is_digit(after[1])))) return false;
  const bool may_be_first_group = value.size() <= 3 && group.is_in(after) && label.is_in(before);
  return rest.is_in(after) || ((fraction.is_in(after) || may_be_first_group) && whole.is_in(value));
}

/// Only an end of the value that is also one of the match can have been cut. The pattern itself bounds the
/// others.
bool is_part_of_number(std::string_view line, std::string_view match, std::string_view value) {
  constexpr std::size_t kReach = 24;
  if (value.empty() || !is_digit(value.back())) return false;
  const auto start = static_cast<std::size_t>(value.data() - line.data());
  const std::string_view before = line.substr(0, start).substr(start - std::min(start, kReach));
  return (value.data() == match.data() && is_digit(value.front()) && begins_earlier(before, value)) ||
         (value.end() == match.end() && goes_on(before, value, line.substr(start + value.size(), kReach)));
}

void add_match(const Strings& names, std::string_view line, const Pattern::Match& match,
               RuleMatches& matches) {
  StringMap named;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (!names[at].empty()) named[names[at]] = match[at + 1];
  }
  // The sweep's reader has made sure of one or the other.
  const auto place = std::find(names.begin(), names.end(), named.contains("value") ? "value" : "");
  const std::string_view value = match.at(static_cast<std::size_t>(place - names.begin()) + 1);
  if (is_part_of_number(line, match.front(), value)) matches.note_split(line);
  matches.add(named, std::string(value));
}

}  // namespace

Extractor::Extractor(const Extraction& extraction, const RecordSink& sink, const Masker& masker)
    : masker_(masker) {
  for (const ExtractRule& rule : extraction.rules) {
    Search search{rule.regex};
    rules_.emplace_back(std::move(search), RuleMatches(rule, extraction, sink, masker));
  }
  for (const std::string& pattern : extraction.reject) rejects_.push_back({pattern});
}

void Extractor::Search::for_each_line(const Lines& lines,
                                      const std::function<bool(std::string_view)>& visit) {
  constexpr std::size_t kBytesPerMiss = 2000;
  std::size_t misses = 0;
  std::vector<std::size_t> next(words.size());
  std::transform(words.begin(), words.end(), next.begin(),
                 [&](const std::string& word) { return lines.find(word); });
  for (std::size_t from = 0;;) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (next[at] < from) next[at] = lines.find(words[at], from);
    }
    if (!words.empty()) from = *std::min_element(next.begin(), next.end());
    if (from >= lines.text().size()) break;
    const std::string_view line = lines.line_at(from);
    const bool is_match = pattern.is_in(line);
    if (is_match && !visit(line)) return;
    misses += is_match ? 0 : 1;
    from = static_cast<std::size_t>(line.data() - lines.text().data()) + line.size() + 1;
  }
  if (misses > 1 + lines.text().size() / kBytesPerMiss && !other_words.empty()) std::swap(words, other_words);
}

void Extractor::take(const Lines& lines) {
  bool is_any_empty = false;
  for (auto& rule : rules_) {
    const Pattern& pattern = rule.first.pattern;
    RuleMatches& matches = rule.second;
    if (matches.is_full()) continue;
    rule.first.for_each_line(lines, [&](std::string_view line) {
      pattern.for_each_match(
          line, [&](const Pattern::Match& match) { add_match(pattern.groups(), line, match, matches); });
      return true;
    });
    is_any_empty |= matches.is_empty();
  }
  if (is_any_empty) remember(lines.text());
  for (Search& reject : rejects_) {
    if (!rejection_.empty()) break;
    reject.for_each_line(lines, [&](std::string_view line) {
      rejection_ = formatted("the output matches 'reject': {}", one_line(masker_.mask(line), 200));
      return false;
    });
  }
}

void Extractor::begin_file(const std::string& name) {
  for (auto& rule : rules_) rule.second.begin_file(name);
}

void Extractor::remember(std::string_view text) {
  constexpr std::size_t kRemembered = 256 * kKiB;
  if (tail_.size() > kRemembered) {
    earlier_tail_.swap(tail_);
    tail_.clear();
  }
  std::string& unfilled = head_.size() < kRemembered ? head_ : tail_;
  unfilled += text;
}

Strings Extractor::problems() const {
  Strings found;
  for (const auto& [search, matches] : rules_)
    found.push_back(matches.problem(
        matches.is_empty() ? nearest_lines(search.text, masker_.mask(head_ + earlier_tail_ + tail_)) : ""));
  std::erase(found, "");
  return found;
}

}  // namespace sweepd
