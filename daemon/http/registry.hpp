#pragma once

#include "envmgr/environment.hpp"

namespace sweepd {

/// Asks a container registry what a tag stands for now.
DigestReply look_up_digest(const DigestQuery& query);

}  // namespace sweepd
