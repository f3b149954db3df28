#include "daemon/upload/v3_key.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace sweepd {

std::string loadable_key(const std::string& key) {
  Strings parts = split(key, '/');
  for (std::string& part : parts) {
    std::string plain = part;
    std::replace_if(
        plain.begin(), plain.end(), [](char c) { return !is_alphanumeric(c) && c != '.' && c != '-'; }, '_');
    if (plain != part) part = plain.append("-").append(hash_text(part), 0, 8);
  }
  return join(parts, "/");
}

}  // namespace sweepd
