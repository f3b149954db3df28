#pragma once

// What becomes of an upload, apart from the effects.

#include <optional>

#include "daemon/upload/messages.hpp"
#include "db/outbox.hpp"
#include "sweeps/read/upload_sections.hpp"
#include "sweeps/spec/spec.hpp"
#include "sweeps/spec/states.hpp"

namespace sweepd {

bool is_open_upload(const UploadRow& upload);

/// Ends an upload that `upload.when` rules out, and says whether it did.
bool skip_if_unwanted(UploadRow& upload, RunState run, const UploadSpec& spec);
/// Ends an upload that must not be tried, and says whether it did. `target` is null if the host lost it.
bool rule_out(UploadRow& upload, const UploadTarget* target, const std::vector<UploadRow>& of_its_run,
              RunState run, const UploadSpec& spec);
void begin_try(UploadRow& upload, TargetType type, double now);
/// `chance`, from 0 to 1, spreads the next tries of many hosts.
void end_try(UploadRow& upload, const DeliveryReply& reply, double now, double chance);

/// The one that is to be tried next, whether or not it is due.
std::optional<UploadRow> next_upload(const std::vector<UploadRow>& backlog,
                                     const std::vector<UploadTarget>& targets);

}  // namespace sweepd
