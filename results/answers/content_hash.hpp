#pragma once

#include "base/types.hpp"

struct XXH3_state_s;  // NOLINT(readability-identifier-naming): xxHash's.

namespace sweepd {

/// XXH3 with 128 bits. Every launch's arrays pass through it, and SHA-256 would take longer than comparing
/// them.
class ContentHash {
 public:
  ContentHash();
  ContentHash(const ContentHash&) = delete;
  ContentHash& operator=(const ContentHash&) = delete;
  ~ContentHash();

  void add(std::string_view data);
  void add_range(int fd, Bytes offset, Bytes size, const std::string& what);
  /// In hexadecimal.
  [[nodiscard]] std::string finish() const;

 private:
  XXH3_state_s* state_;
};

std::string content_hash(std::string_view data);
/// Enough to tell one question's text from another.
std::uint32_t short_hash(std::string_view data);

}  // namespace sweepd
