#pragma once

#include "base/types.hpp"
#include "sweeps/spec/ci.hpp"

namespace sweepd {

/// What a commit's hash is appended to, for its page on the forge. It goes by the source's address, or else
/// by the CI job's. Nothing for a repository that is only known as a folder. It never holds a login.
Text commit_link_prefix(const std::string& source, const CiInfo& ci);

}  // namespace sweepd
