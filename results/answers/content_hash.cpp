#include "results/answers/content_hash.hpp"

#define XXH_STATIC_LINKING_ONLY
#define XXH_IMPLEMENTATION
#include <xxhash.h>

#include <new>

#include "base/fd.hpp"
#include "base/format.hpp"

namespace sweepd {

ContentHash::ContentHash() : state_(XXH3_createState()) {
  if (state_ == nullptr) throw std::bad_alloc();
  XXH3_128bits_reset(state_);
}

ContentHash::~ContentHash() { XXH3_freeState(state_); }

void ContentHash::add(std::string_view data) { XXH3_128bits_update(state_, data.data(), data.size()); }

void ContentHash::add_range(int fd, Bytes offset, Bytes size, const std::string& what) {
  // It stays in the CPU's cache between the read and the hash.
  constexpr Bytes kPiece = 128 * kKiB;
  std::string piece;
  for (Bytes done = 0; done < size; done += piece.size()) {
    piece.resize(std::min(kPiece, size - done));
    read_exactly(fd, offset + done, piece, what);
    add(piece);
  }
}

std::string ContentHash::finish() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_);
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string content_hash(std::string_view data) {
  ContentHash hash;
  hash.add(data);
  return hash.finish();
}

std::uint32_t short_hash(std::string_view data) { return XXH32(data.data(), data.size(), 0); }

}  // namespace sweepd
