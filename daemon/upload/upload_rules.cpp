#include "daemon/upload/upload_rules.hpp"

#include <cmath>

#include "base/format.hpp"
#include "base/names.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr double kLongestPause = 15 * 60;
constexpr double kGiveUpAfter = 24 * 3600;

}  // namespace

bool is_open_upload(const UploadRow& upload) {
  return upload.state == UploadState::kQueued || upload.state == UploadState::kWaiting;
}

bool skip_if_unwanted(UploadRow& upload, RunState run, const UploadSpec& spec) {
  if (upload.is_forced || is_listed(spec.when, name_of(run))) return false;
  upload.state = UploadState::kSkipped;
  upload.reason = formatted("upload.when does not list '{}'", name_of(run));
  return true;
}

bool rule_out(UploadRow& upload, const UploadTarget* target, const std::vector<UploadRow>& of_its_run,
              RunState run, const UploadSpec& spec) {
  const auto end = [&](UploadState state, const std::string& reason) {
    upload.state = state;
    upload.reason = reason;
    return true;
  };
  if (skip_if_unwanted(upload, run, spec)) return true;
  if (target == nullptr) return end(UploadState::kFailed, "the host file no longer has this upload target");
  for (const UploadRow& other : of_its_run) {
    if (is_listed(target->needs, other.target) && other.state != UploadState::kDelivered)
      return end(UploadState::kFailed, formatted("it needs {}, which was not delivered", other.target));
  }
  return false;
}

void begin_try(UploadRow& upload, TargetType type, double now) {
  // The other receivers are asked what they have.
  upload.may_have_repeated |= upload.is_in_doubt && type == TargetType::kScribe;
  upload.is_in_doubt = true;
  ++upload.tries;
  upload.first_try_at = upload.first_try_at.value_or(now);
  upload.stamp = upload.stamp.value_or(now);
}

void end_try(UploadRow& upload, const DeliveryReply& reply, double now, double chance) {
  upload.is_in_doubt = reply.is_in_doubt;
  upload.reason = reply.reason;
  if (reply.outcome == Outcome::kDelivered) {
    upload.state = UploadState::kDelivered;
  } else if (reply.outcome == Outcome::kNeedsCredentials) {
    upload.state = UploadState::kWaiting;
    upload.reason +=
        formatted("; set the credentials, and run 'sweepctl upload {} --to {}'", upload.run, upload.target);
  } else if (reply.outcome == Outcome::kRefused || now - upload.first_try_at.value_or(now) > kGiveUpAfter) {
    upload.state = UploadState::kFailed;
  } else {
    const double pause =
        std::min(0.25 * std::exp2(std::min(upload.tries, 20)), kLongestPause) * (0.5 + chance / 2);
    upload.next_try_at = now + std::max(pause, reply.retry_after.count());
  }
}

std::optional<UploadRow> next_upload(const std::vector<UploadRow>& backlog,
                                     const std::vector<UploadTarget>& targets) {
  std::optional<UploadRow> next;
  for (const UploadRow& upload : backlog) {
    const UploadTarget* target = find_target(targets, upload.target);
    const auto is_needed = [&](const UploadRow& other) {
      return other.run == upload.run && is_listed(target->needs, other.target);
    };
    if (upload.state != UploadState::kQueued ||
        (target != nullptr && std::any_of(backlog.begin(), backlog.end(), is_needed)))
      continue;
    if (!next || upload.next_try_at < next->next_try_at) next = upload;
  }
  return next;
}

}  // namespace sweepd
