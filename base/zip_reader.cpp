#include "base/zip_reader.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>

#include "base/error.hpp"

namespace sweepd {

ZipReader::ZipReader(int fd, std::string origin)
    : origin_(std::move(origin)), zip_(archive_read_new(), archive_read_free) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // libarchive converts names to the locale.
  // By the central directory, which a cut-off archive lacks.
  archive_read_support_format_zip_seekable(zip_.get());
  if (archive_read_open_fd(zip_.get(), fd, 64 * kKiB) != ARCHIVE_OK) refuse();
}

std::optional<std::string> ZipReader::next() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(zip_.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (status < ARCHIVE_WARN) refuse();
    stated_size_ = static_cast<Bytes>(archive_entry_size(entry));
    if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_pathname(entry) != nullptr)
      return archive_entry_pathname(entry);
  }
}

std::size_t ZipReader::read(char* buffer, std::size_t size) {
  const la_ssize_t count = archive_read_data(zip_.get(), buffer, size);
  if (count < 0) refuse();
  return static_cast<std::size_t>(count);
}

void ZipReader::refuse() const {
  const char* cause = archive_error_string(zip_.get());
  reject({origin_}, "is not a sound zip archive ({}); it may be cut off",
         cause == nullptr ? "unreadable" : cause);
}

}  // namespace sweepd
