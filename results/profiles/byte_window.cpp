#include "results/profiles/byte_window.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/units.hpp"

namespace sweepd {
namespace {

void require_within_limit(Bytes size) {
  if (size <= kLargestProfile) return;
  fail(Fault::kInput, "it is larger than the limit of {}; profile fewer steps", format_size(kLargestProfile));
}

}  // namespace

ByteWindow::ByteWindow(const Path& file) {
  auto opened = try_open_file(file, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (!opened || fstat(opened.get(), &status) != 0)
    fail(Fault::kInput, "cannot read it: {}", errno_text(errno));
  if (!S_ISREG(status.st_mode)) fail(Fault::kInput, "it is not a regular file; name the profiles themselves");
  require_within_limit(static_cast<Bytes>(status.st_size));
  stream_ = gzdopen(opened.get(), "rb");
  if (stream_ == nullptr) throw std::bad_alloc();
  opened.release();
}

ByteWindow::~ByteWindow() { gzclose(stream_); }

bool ByteWindow::is_compressed() const { return gzdirect(stream_) == 0; }

std::string_view ByteWindow::ahead() {
  if (!has_ended_ && buffer_.size() - position_ < kLargestRecord) {
    buffer_.erase(0, std::exchange(position_, 0));
    while (!has_ended_ && buffer_.size() < 3 * kLargestRecord) read_more();
  }
  return std::string_view(buffer_).substr(position_);
}

void ByteWindow::read_more() {
  constexpr unsigned kChunk = 256 * kKiB;
  const auto held = buffer_.size();
  buffer_.resize(held + kChunk);
  const int count = gzread(stream_, &buffer_[held], kChunk);
  int code = Z_OK;
  gzerror(stream_, &code);
  if (code == Z_BUF_ERROR) fail_as_cut_off();
  if (count < 0) fail(Fault::kInput, "its compressed data is damaged; copy or record it again");
  buffer_.resize(held + static_cast<std::size_t>(count));
  total_ += static_cast<Bytes>(count);
  require_within_limit(total_);
  has_ended_ = count == 0;
}

void fail_as_cut_off() {
  fail(Fault::kInput, "it is cut off; let the profiler finish writing it, or copy it again");
}

}  // namespace sweepd
