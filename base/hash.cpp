#include "base/hash.hpp"

#include <fcntl.h>
#include <openssl/evp.h>

#include <array>
#include <memory>

#include <unistd.h>
#include "base/error.hpp"
#include "base/fd.hpp"

namespace sweepd {
namespace {

class Sha256 {
 public:
  Sha256() { require(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1); }

  void add(std::string_view data) {
    require(EVP_DigestUpdate(context_.get(), data.data(), data.size()) == 1);
  }

  std::string finish() {
    std::array<unsigned char, 32> digest{};
    require(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1);
    std::string hex;
    for (const unsigned byte : digest) hex += formatted("{:02x}", byte);
    return hex;
  }

 private:
  static void require(bool succeeded) {
    if (!succeeded) fail(Fault::kFailure, "OpenSSL cannot compute SHA-256; check its configuration");
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::string hash_text(std::string_view text) {
  Sha256 hash;
  hash.add(text);
  return hash.finish();
}

std::string hash_range(int fd, Bytes offset, Bytes size) {
  Sha256 hash;
  if (lseek(fd, static_cast<off_t>(offset), SEEK_SET) < 0) fail_errno("read", "a file");
  for (std::string block; !(block = read_up_to(fd, std::min(size, kMiB), "a file")).empty();
       size -= block.size())
    hash.add(block);
  return hash.finish();
}

std::string hash_file(const Path& path) {
  const Fd file = open_file(path, O_RDONLY | O_NONBLOCK);
  Sha256 hash;
  for (std::string block; !(block = read_up_to(file.get(), kMiB, path)).empty();) hash.add(block);
  return hash.finish();
}

}  // namespace sweepd
