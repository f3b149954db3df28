#pragma once

#include "daemon/import/messages.hpp"

namespace sweepd {

/// Downloads what one attempt of a GitHub run left, under the names that upstream gives it in S3.
ArtifactReply fetch_artifacts(const ArtifactRequest& request);

}  // namespace sweepd
