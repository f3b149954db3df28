// Secrets that can be told by their look, whoever they belong to.
#pragma once

#include <string_view>

#include "base/types.hpp"

namespace sweepd {

/// Every mask starts so.
constexpr std::string_view kMask = "***";
/// How far shape_at() looks back.
constexpr std::size_t kShapeContext = 8;

/// A part of a text.
struct Shape {
  std::size_t start = 0;
  std::size_t size = 0;     ///< 0 if there is no secret.
  bool is_random = false;   ///< A token, as opposed to a password that someone may have chosen.
  bool is_cut_off = false;  ///< More text could change the answer.
};

/// What the text starts with where a shape can be found; two characters at least.
const Strings& shape_openings();
/// A token of a well-known kind that starts at `at`. Or, from the `://`, `?` or `&` there, a URL's password
/// or a credential in its query.
Shape shape_at(std::string_view text, std::size_t at);

constexpr int kDigitsOfMask = 6;
/// A file may have thousands of them.
constexpr int kDigitsOfToken = 9;
/// So few that a guess at a password cannot be checked against them.
constexpr int kDigitsOfPassword = 3;
/// A mask with a number in it that is always the same for one `source`, so that masked names stay apart.
std::string numbered_mask(std::string_view source, int digits = kDigitsOfMask);
/// The one for a secret of that shape.
inline std::string numbered_mask(std::string_view text, const Shape& shape) {
  return numbered_mask(text.substr(shape.start, shape.size),
                       shape.is_random ? kDigitsOfToken : kDigitsOfPassword);
}

}  // namespace sweepd
