#include "base/pattern.hpp"

#include <re2/filtered_re2.h>
#include <re2/re2.h>
#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sweepd {

Pattern::Pattern(const std::string& text) : compiled_(std::make_unique<RE2>(text, RE2::Quiet)) {
  if (!compiled_->ok()) {
    const char* advice = contains_any(text, {"(?=", "(?!", "(?<=", "(?<!", "\\1"})
                             ? "RE2 has no look-around and no back-references"
                         : contains(text, "(?<") ? "write a named group as (?P<name>...)"
                                                 : "write it in RE2's syntax, between single quotes";
    fail(Fault::kInput, "the pattern is not valid ({}); {}", one_line(compiled_->error(), 120), advice);
  }
  groups_.resize(static_cast<std::size_t>(compiled_->NumberOfCapturingGroups()));
  for (const auto& [number, name] : compiled_->CapturingGroupNames())
    groups_.at(static_cast<std::size_t>(number - 1)) = name;
}

Pattern::Pattern(Pattern&& other) noexcept = default;
Pattern::~Pattern() = default;

// RE2 lists the words, and says which sets of them allow a match. Here the less wanted are granted, for as
// long as that still allows none.
Strings Pattern::needed_words(bool prefers_long) const {
  constexpr std::size_t kMostWords = 8;
  re2::FilteredRE2 filter(1);
  int id = 0;
  Strings words;
  filter.Add(compiled_->pattern(), compiled_->options(), &id);
  filter.Compile(&words);
  std::vector<int> granted;
  const auto allows_a_match = [&] {
    std::vector<int> patterns;
    filter.AllPotentials(granted, &patterns);
    return !patterns.empty();
  };
  if (allows_a_match()) return {};
  std::vector<int> order(words.size());
  std::iota(order.begin(), order.end(), 0);
  const auto word = [&](int at) -> const std::string& { return words[static_cast<std::size_t>(at)]; };
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return word(a).size() < word(b).size(); });
  if (!prefers_long)
    std::stable_partition(order.begin(), order.end(), [&](int at) {
      return std::all_of(word(at).begin(), word(at).end(),
                         [](char c) { return is_alphanumeric(c) || c == ' '; });
    });
  Strings needed;
  for (const int at : order) {
    granted.push_back(at);
    if (!allows_a_match()) continue;
    granted.pop_back();
    needed.push_back(word(at));
    const bool is_ascii =
        std::all_of(word(at).begin(), word(at).end(), [](char c) { return c >= ' ' && c <= '~'; });
    if (!is_ascii || needed.size() > kMostWords) return {};
  }
  return needed;
}

bool Pattern::is_in(std::string_view line) const {
  return compiled_->Match(line, 0, line.size(), RE2::UNANCHORED, nullptr, 0);
}

void Pattern::for_each_match(std::string_view line, const std::function<void(const Match&)>& visit) const {
  std::vector<re2::StringPiece> found(groups_.size() + 1);
  for (std::size_t from = 0;
       from < line.size() && compiled_->Match(line, from, line.size(), RE2::UNANCHORED, found.data(),
                                              static_cast<int>(found.size()));) {
    Match match;
    for (const re2::StringPiece& part : found) match.emplace_back(part.data(), part.size());
    if (!found[0].empty()) visit(match);
    from =
        static_cast<std::size_t>(found[0].data() - line.data()) + std::max<std::size_t>(found[0].size(), 1);
  }
}

}  // namespace sweepd
