#pragma once

#include <functional>

#include "base/secrets/masker.hpp"
#include "base/written_number.hpp"
#include "sweeps/spec/extraction.hpp"

namespace sweepd {

/// Gets each value that a rule finds, as a record of sweepd's own format.
using RecordSink = std::function<void(const Json& record)>;

/// The member of such a record that has a pattern's named groups, which are settings whatever they look like.
constexpr const char* kGroupsKey = "sweepd_groups";

/// "global_step" does, while "num_steps" is a setting.
bool tells_repeats_apart(const std::string& key);

/// Turns one rule's matches into records.
class RuleMatches {
 public:
  static constexpr std::size_t kMostMatches = 1'000'000;

  RuleMatches(ExtractRule rule, const Extraction& of, RecordSink sink, Masker masker)
      : rule_(std::move(rule)),
        job_(of.job),
        choices_(of.settings),
        sink_(std::move(sink)),
        masker_(std::move(masker)) {}

  /// `named` has what else the match gave, such as its benchmark.
  void add(const StringMap& named, const Json& value);
  /// What follows is from this one of several files.
  void begin_file(const std::string& name) { file_ = name; }
  /// The pattern took only a part of the number in this line.
  void note_split(std::string_view line);
  [[nodiscard]] bool is_empty() const { return matches_ == 0; }
  [[nodiscard]] bool is_full() const { return matches_ > kMostMatches; }
  /// Empty if it gave values. `hint` says what there was instead of a match.
  [[nodiscard]] std::string problem(const std::string& hint) const;
  /// What was found, for a complaint.
  [[nodiscard]] std::string quote(std::string_view text, std::size_t limit) const;

 private:
  std::string plain_number(std::string_view text);

  ExtractRule rule_;
  std::string job_;
  SettingChoices choices_;
  RecordSink sink_;
  Masker masker_;
  std::string file_;
  std::map<Strings, int> skipped_;
  std::size_t matches_ = 0;
  bool has_number_ = false;
  std::string last_text_;
  std::string split_line_;
  NumberReader numbers_{NumberReader::LoneComma::kGrouping};
  std::string ambiguity_;
};

}  // namespace sweepd
