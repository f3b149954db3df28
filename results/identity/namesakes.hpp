#pragma once

#include <unordered_map>
#include <unordered_set>

#include "results/formats/readings.hpp"

namespace sweepd {

/// Finds, in one launch, separate records that nothing tells apart.
class Namesakes {
 public:
  /// `is_sound` is false for a value that was dropped.
  void note(const Measurement& measurement, std::size_t file, bool is_sound);
  /// Whether one record failed and its namesake did not. The survivor alone would pass for all of them.
  [[nodiscard]] bool is_spoilt(const Measurement& measurement) const;
  [[nodiscard]] bool is_any_spoilt() const { return !spoilt_.empty(); }
  /// Empty if there are none.
  [[nodiscard]] std::string warning() const;

 private:
  struct Sighting {
    std::uint32_t file = 0;
    std::uint32_t record = 0;
    bool is_sound = true;
    bool has_namesake = false;
  };
  std::unordered_map<std::size_t, Sighting> first_;
  std::unordered_set<std::size_t> spoilt_;
  Strings names_;
};

}  // namespace sweepd
