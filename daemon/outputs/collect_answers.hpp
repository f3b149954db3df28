#pragma once

#include "base/secrets/masker.hpp"
#include "daemon/api/worker_messages.hpp"

namespace sweepd {

/// Shelves an attempt's answers, lists them in the reply, and removes their folder. It can be called again.
/// `score_files` are in the attempt's output.
void collect_answers(const CollectRequest& request, const Strings& score_files, const Masker& masker,
                     CollectReply& reply);

}  // namespace sweepd
