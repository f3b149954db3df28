#pragma once

#include <fmt/core.h>

#include <string>

namespace sweepd {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with fmt's engine compiled once and linked statically.
template <typename... Args>
std::string formatted(fmt::format_string<const Args&...> pattern, const Args&... args) {
  return format_arguments(pattern, fmt::make_format_args(args...));
}

}  // namespace sweepd
