#pragma once

#include <memory>
#include <optional>

#include "base/types.hpp"

struct archive;  // NOLINT(readability-identifier-naming): libarchive's.

namespace sweepd {

/// Throws an input error, which names `origin`, for an archive that is broken or cut off.
class ZipReader {
 public:
  ZipReader(int fd, std::string origin);

  /// The name of the next regular file; nothing at the end.
  std::optional<std::string> next();
  /// Of that file, by the archive's own word.
  [[nodiscard]] Bytes stated_size() const { return stated_size_; }
  /// 0 at its end.
  std::size_t read(char* buffer, std::size_t size);

 private:
  [[noreturn]] void refuse() const;

  std::string origin_;
  std::unique_ptr<archive, int (*)(archive*)> zip_;
  Bytes stated_size_ = 0;
};

}  // namespace sweepd
