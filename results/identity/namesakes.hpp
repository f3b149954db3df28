#pragma once

#include <set>
#include <tuple>
#include <unordered_map>

#include "results/measurement.hpp"

namespace sweepd {

// The keys in a variant that tell namesakes apart.
constexpr const char* kFileKey = "file";
constexpr const char* kRecordKey = "record";

/// The variant as its reader gave it.
std::string without_namesake_label(std::string variant);

/// Finds, in one launch, separate records that have the same name and settings. They are repeats only where
/// their format or the user says so. The others are told apart by their files' names, or else by their order.
class Namesakes {
 public:
  /// `is_sound` is false for a value that was dropped.
  void note(const Measurement& measurement, std::size_t file, bool is_sound);

  /// Once all are noted. `files` are the names for those numbers. Returns whether it has anything to say of
  /// any.
  bool settle(const Strings& files, const SettingChoices& choices);

  /// What to add to its variant.
  [[nodiscard]] std::string label(const Measurement& measurement, std::size_t file) const;

  /// Whether one of its repeats failed. The survivors alone would pass for all of them.
  [[nodiscard]] bool is_spoilt(const Measurement& measurement, std::size_t file) const;

  /// Empty unless some go by their order.
  [[nodiscard]] std::string warning() const;

 private:
  struct Sighting {
    std::uint32_t file = 0;
    std::uint32_t record = 0;
    bool is_sound = true;
  };
  struct Family {
    std::string name;
    bool is_main = false;
    std::vector<Sighting> members;
  };
  /// The hash of a name with its settings, a file and a record.
  using Member = std::tuple<std::size_t, std::size_t, std::uint32_t>;

  void settle(std::size_t hash, const Family& family, const Strings& files, const SettingChoices& choices);

  std::unordered_map<std::size_t, Sighting> first_;
  std::map<std::size_t, Family> families_;  ///< Those that have more than one member.
  std::map<Member, std::string> labels_;
  std::set<Member> spoilt_;
  std::set<std::string> ordered_;
};

}  // namespace sweepd
