#pragma once

#include "base/pattern.hpp"
#include "results/extract/lines.hpp"
#include "results/extract/rule_matches.hpp"

namespace sweepd {

/// Applies regular expressions to a stream of lines, in bounded memory.
class Extractor {
 public:
  /// All its rules have a `regex`. `masker` is for what its complaints quote; the records are as they were
  /// found.
  Extractor(const Extraction& extraction, const RecordSink& sink, const Masker& masker = Masker());

  void take(const Lines& lines);
  /// What follows is from this one of several files.
  void begin_file(const std::string& name);
  /// Empty unless a line matched `reject`.
  [[nodiscard]] const std::string& rejection() const { return rejection_; }
  /// One for each rule that gave no values.
  [[nodiscard]] Strings problems() const;

 private:
  struct Search {
    std::string text;
    Pattern pattern{text};
    Strings words = pattern.needed_words(true);
    /// They take over if those turn out to be in many lines that do not match.
    Strings other_words = pattern.needed_words(false);

    /// In order, for as long as `visit` returns true.
    void for_each_line(const Lines& lines, const std::function<bool(std::string_view)>& visit);
  };

  void remember(std::string_view text);

  Masker masker_;
  std::vector<std::pair<Search, RuleMatches>> rules_;
  std::vector<Search> rejects_;
  std::string rejection_;
  // The two ends of the text, in which to look for what a rule was meant to match.
  std::string head_;
  std::string earlier_tail_;
  std::string tail_;
};

}  // namespace sweepd
