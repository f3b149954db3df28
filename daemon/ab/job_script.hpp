#pragma once

#include <functional>

#include "base/types.hpp"

namespace sweepd {

struct OwnPlace {
  Path place;               ///< In a side's checkout.
  bool is_ignored = false;  ///< By git. It is then in the checkout only if the build makes it.
};

/// How a command may lead into the caller's tree.
struct WaysIn {
  StringMap tops;  ///< Each way to write its top, such as "~/proj", and the path that this means.
  /// For a path below one of those, if it must be each side's own.
  std::function<std::optional<OwnPlace>(const Path& path, bool is_program)> place_of;
};

/// The job that runs `command` in `folder` of a side's checkout. One word is a script.
std::string ab_job_script(const Strings& command, const Path& folder, const WaysIn& ways);
/// Each side builds in its own checkout, wherever the script would use the caller's tree.
std::string ab_build_script(const std::string& script, const WaysIn& ways);

struct OwnValue {
  std::string text;              ///< With kOwnCheckout in place of the caller's tree.
  bool has_shared_path = false;  ///< One that git ignores, which stays as it is.
};
OwnValue ab_value(const std::string& value, const WaysIn& ways);

}  // namespace sweepd
