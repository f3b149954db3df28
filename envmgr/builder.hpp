#pragma once

#include "envmgr/environment.hpp"

namespace sweepd {

/// Resolves the request's config if it has no lock yet, and finds its environment in the cache or, if
/// asked, builds it. Blocks for as long as that takes, logging to stderr. A failure is part of the reply.
EnvReply prepare_environment(const EnvRequest& request);

}  // namespace sweepd
