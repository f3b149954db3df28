#pragma once

#include "envmgr/environment.hpp"

namespace sweepd {

/// Environments that must be in the cache together, and how many more would fit beside them.
class CacheWindow {
 public:
  explicit CacheWindow(Bytes limit) : limit_(limit) {}

  void add(const Environment& environment);
  [[nodiscard]] const Strings& keys() const { return keys_; }
  [[nodiscard]] bool is_over_limit() const { return total_ > limit_; }
  /// What the next is expected to add: as much as the last did.
  [[nodiscard]] Bytes expected_size() const { return last_added_; }
  /// `spare_disk` is what may be written before the disk is too full to run tasks.
  [[nodiscard]] std::size_t room(Bytes spare_disk) const;

 private:
  Bytes limit_;
  Strings keys_;
  std::map<std::string, Bytes> parts_;
  Bytes total_ = 0;
  Bytes last_added_ = 0;
};

}  // namespace sweepd
