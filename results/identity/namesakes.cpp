#include "results/identity/namesakes.hpp"

#include <re2/re2.h>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/stable_names.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

std::size_t hash_with_settings(const Measurement& m) {
  const std::string settings =
      has_facts(m.settings) ? StoredSettings(m.settings).without_facts() : m.settings;
  return std::hash<std::string>()(m.key().text() + '\n' + settings);
}

/// The same for files that are repeats, as those named "run=0.json" and "run=1.json" say that they are.
std::string kind_of_file(std::string name, const SettingChoices& choices) {
  static const RE2 counter(R"((?i)(^|[/_.-])(run|rep|repeat|repetition|trial|round|attempt)[-_=]?\d+)");
  if (choices.ignores(kFileKey)) return "";
  if (!choices.varies(kFileKey)) RE2::GlobalReplace(&name, counter, R"(\1\2)");
  return name;
}

Strings words_of_file(const std::string& name) {
  std::string text = blurred_file_name(name);
  std::ranges::replace_if(
      text,
      [](char c) {
        return contains("/_-.*", {&c, 1});
      },
      ' ');
  return split_words(text);
}

/// Sizes and loads that people choose are small or round. The id of a process is round only by luck, which
/// one that is not, in the same place of another name, gives away.
void drop_accidental_numbers(std::map<std::string, Strings>& words_by_name) {
  constexpr std::int64_t kLargestSmall = 256;
  std::set<std::size_t, std::greater<>> places;
  for (const auto& [name, words] : words_by_name) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::int64_t number = parse_integer(words[at]).value_or(0);
      if (number > kLargestSmall && number % 100 != 0 && number % 64 != 0) places.insert(at);
    }
  }
  for (auto& [name, words] : words_by_name) {
    for (const std::size_t at : places) {
      if (at < words.size() && parse_integer(words[at]).value_or(0) > kLargestSmall)
        words.erase(words.begin() + static_cast<std::ptrdiff_t>(at));
    }
  }
}

/// For each name, the first of the words that not all of them have, as many as tell it apart. What they share
/// may be the config's name or the round, and what follows may be drawn by chance.
StringMap differing_words(const std::set<std::string>& names) {
  std::map<std::string, Strings> words_by_name;
  for (const std::string& name : names) words_by_name[name] = words_of_file(name);
  drop_accidental_numbers(words_by_name);
  std::map<std::string, std::size_t> holders;
  for (const auto& [name, words] : words_by_name) {
    for (const std::string& word : std::set(words.begin(), words.end())) ++holders[word];
  }
  std::map<Strings, std::size_t> beginning_with;
  for (auto& [name, words] : words_by_name) {
    std::erase_if(words, [&](const std::string& word) { return holders[word] == names.size(); });
    for (auto end = words.begin(); end != words.end();) ++beginning_with[{words.begin(), ++end}];
  }
  StringMap labels;
  for (const auto& [name, words] : words_by_name) {
    Strings first;
    for (std::size_t at = 0; at < words.size() && (at == 0 || beginning_with[first] > 1); ++at)
      first.push_back(words[at]);
    labels[name] = first.empty() ? "-" : join(first, "-");
  }
  return labels;
}

}  // namespace

std::string without_namesake_label(std::string variant) {
  static const RE2 label(formatted(R"(((^| ){}=\S+)?((^| ){}=\d+)?$)", kFileKey, kRecordKey));
  if (contains(variant, "=")) RE2::Replace(&variant, label, "");
  return variant;
}

void Namesakes::note(const Measurement& measurement, std::size_t file, bool is_sound) {
  const std::size_t hash = hash_with_settings(measurement);
  const bool has_failed = measurement.record == kFailedRepeat;
  const Sighting now{static_cast<std::uint32_t>(file), has_failed ? 0 : measurement.record, is_sound};
  if (has_failed && measurement.main) spoilt_.emplace(hash, file, 0);
  const auto is_now = [&](const Sighting& other) {
    return other.file == now.file && other.record == now.record;
  };
  const Sighting& first = first_.try_emplace(hash, now).first->second;
  if (is_now(first)) return;
  Family& family = families_[hash];
  if (family.members.empty())
    family = {one_line(measurement.benchmark + " " + measurement.metric, 100), measurement.main, {first}};
  if (!is_now(family.members.back())) family.members.push_back(now);
}

void Namesakes::settle(std::size_t hash, const Family& family, const Strings& files,
                       const SettingChoices& choices) {
  // A kind of file, and the place of a record among its namesakes in one file. Those that agree are repeats.
  using Place = std::pair<std::string, std::size_t>;
  std::map<std::uint32_t, std::map<std::uint32_t, std::size_t>> order_in_file;
  const auto is_before = [](const Place& a, const Place& b) {
    return a.first == b.first ? a.second < b.second : natural_less(a.first, b.first);
  };
  std::map<Place, std::vector<Sighting>, decltype(is_before)> repeats;
  std::set<std::string> kinds;
  for (const Sighting& member : family.members) {
    auto& order = order_in_file[member.file];
    const std::size_t position = order.try_emplace(member.record, order.size()).first->second;
    const std::string& kind = *kinds.insert(kind_of_file(files.at(member.file), choices)).first;
    repeats[{kind, choices.ignores(kRecordKey) ? 0 : position}].push_back(member);
  }
  const StringMap file_labels = differing_words(kinds);
  std::map<std::string, std::size_t> sharing;
  for (const auto& [place, members] : repeats) ++sharing[file_labels.at(place.first)];
  std::map<std::string, std::size_t> numbered;
  for (const auto& [place, members] : repeats) {
    const std::string& file = file_labels.at(place.first);
    std::string label;
    if (sharing.size() > 1) add_to_variant(label, kFileKey, file);
    if (sharing[file] > 1 && !choices.ignores(kRecordKey)) {
      add_to_variant(label, kRecordKey, ++numbered[file]);
      if (family.is_main) ordered_.insert(family.name);
    }
    const bool has_failure = family.is_main && !std::ranges::all_of(members, &Sighting::is_sound);
    for (const Sighting& member : members) {
      if (!label.empty()) labels_[{hash, member.file, member.record}] = label;
      if (has_failure && members.size() > 1) spoilt_.emplace(hash, member.file, member.record);
    }
  }
}

bool Namesakes::settle(const Strings& files, const SettingChoices& choices) {
  for (const auto& [hash, family] : families_) settle(hash, family, files, choices);
  first_.clear();
  families_.clear();
  return !labels_.empty() || !spoilt_.empty();
}

std::string Namesakes::label(const Measurement& measurement, std::size_t file) const {
  if (labels_.empty()) return "";
  const auto found = labels_.find(
      {hash_with_settings(measurement), file, measurement.record == kFailedRepeat ? 0 : measurement.record});
  return found == labels_.end() ? "" : found->second;
}

bool Namesakes::is_spoilt(const Measurement& measurement, std::size_t file) const {
  return !spoilt_.empty() && spoilt_.contains({hash_with_settings(measurement), file, measurement.record});
}

std::string Namesakes::warning() const {
  if (ordered_.empty()) return "";
  return formatted(
      "several records have the same name and settings, so they are told apart by their order: {}; name them "
      "apart "
      "or, if they are repeats, give the job 'settings: {{ignore: [{}]}}'",
      join_some({ordered_.begin(), ordered_.end()}, 3), kRecordKey);
}

}  // namespace sweepd
