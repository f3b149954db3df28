#include "results/answers/content_hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <future>

#include "base/fd.hpp"
#include "base/format.hpp"

namespace sweepd {
namespace {

/// The hash of its pieces' hashes. A piece stays in the CPU's cache between its read and its hash.
std::string hash_of_part(int fd, Bytes offset, Bytes size) {
  constexpr Bytes kPiece = 128 * kKiB;
  std::vector<XXH128_hash_t> hashes;
  std::string piece;
  for (Bytes done = 0; done < size; done += piece.size()) {
    piece.resize(std::min(kPiece, size - done));
    read_exactly(fd, offset + done, piece, "it");
    hashes.push_back(XXH3_128bits(piece.data(), piece.size()));
  }
  return content_hash({reinterpret_cast<const char*>(hashes.data()), hashes.size() * sizeof(XXH128_hash_t)});
}

}  // namespace

std::string content_hash(std::string_view data) {
  const XXH128_hash_t hash = XXH3_128bits(data.data(), data.size());
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

// Stored hashes depend on how a file is divided, so that goes by its size alone.
std::string content_hash(std::string opening, int fd, Bytes offset, Bytes size) {
  const Bytes part = std::max(16 * kMiB, size / 4 + 1);
  std::vector<std::future<std::string>> parts;
  for (Bytes done = 0; done < size; done += part)
    parts.push_back(std::async(done == 0 ? std::launch::deferred : std::launch::async, hash_of_part, fd,
                               offset + done, std::min(part, size - done)));
  for (std::future<std::string>& hash : parts) opening += hash.get();
  return content_hash(opening);
}

std::uint32_t short_hash(std::string_view data) { return XXH32(data.data(), data.size(), 0); }

}  // namespace sweepd
