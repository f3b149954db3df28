#pragma once

#include <string_view>

#include "base/types.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): it is zlib's.

namespace sweepd {

constexpr Bytes kLargestProfile = 8 * kGiB;

/// The next part of a file, which may be gzipped. One record must fit in it.
class ByteWindow {
 public:
  static constexpr std::size_t kLargestRecord = 4 * kMiB;

  explicit ByteWindow(const Path& file);
  ByteWindow(const ByteWindow&) = delete;
  ByteWindow& operator=(const ByteWindow&) = delete;
  ~ByteWindow();

  /// At least kLargestRecord bytes, or all that is left. Earlier views become invalid.
  std::string_view ahead();
  void skip(std::size_t count) { position_ += count; }
  [[nodiscard]] bool holds_the_end() const { return has_ended_; }
  [[nodiscard]] bool is_compressed() const;

 private:
  void read_more();

  gzFile_s* stream_ = nullptr;
  std::string buffer_;
  std::size_t position_ = 0;
  Bytes total_ = 0;
  bool has_ended_ = false;
};

[[noreturn]] void fail_as_cut_off();

}  // namespace sweepd
