#pragma once

#include <string>
#include <string_view>

namespace sweepd {

/// The line of a failed command's output that says what went wrong. That is the last, unless it is only a
/// tool's word that something did, as make's, pytest's and cargo's are, or an exception comes just before it.
std::string error_line(std::string_view output);

}  // namespace sweepd
