#include "daemon/upload/delivery.hpp"

#include "base/secrets/masker.hpp"
#include "base/text.hpp"
#include "daemon/http/github_api.hpp"

namespace sweepd {

Delivery::Delivery(const DeliveryRequest& asked)
    : RunExport(asked.state_dir, asked.run),
      request(asked),
      target(asked.target),
      http(asked.network, target.ca_file, target.timeout),
      secrets(secrets_in(asked.credentials)),
      parts_(store.outbox.parts(asked.upload)) {}

void Delivery::offer(const std::string& part, const std::string& description,
                     const std::function<void()>& send) {
  constexpr std::size_t kMostPlanned = 10'000;
  if (has_sent(part)) return;
  if (!request.is_dry_run) {
    send();
    return remember(part, "sent");
  }
  if (reply.planned.size() < kMostPlanned) reply.planned.push_back(description);
}

void Delivery::remember(const std::string& name, const std::string& value) {
  parts_[name] = value;
  send_to_daemon(encode_part(DeliveryRequest::Part(name, value)));
}

CiInfo Delivery::filing(bool needs_job_id) {
  CiInfo ci = request.ci;
  if (!target.repo.empty() && ci.repo.empty()) ci.repo = target.repo;
  if (ci.repo.empty()) ci.repo = "local/" + url_encoded(run.sweep);
  if (ci.run_id == 0) {
    ci.run_id = static_cast<std::int64_t>(run.submitted_at);
    ci.job_id = run.id;
  }
  // Buildkite's ids of jobs are no numbers.
  if (ci.provider == "buildkite") ci.job_id = run.id;
  if (ci.job_id != 0 || !needs_job_id) return ci;
  // The artifacts of another run came from many jobs.
  if (recall("job id").empty() && !request.is_dry_run && !spec.origin.has_artifacts)
    remember("job id", std::to_string(look_up_job_id(http, request.credentials, ci)));
  ci.job_id = parse_integer(recall("job id")).value_or(0);
  return ci;
}

DeliveryReply deliver(const DeliveryRequest& request) {
  // In the order of TargetType.
  constexpr std::array kTargets{deliver_v3,     deliver_s3,           deliver_clickhouse,
                                deliver_scribe, deliver_github_issue, deliver_github_comment,
                                deliver_webhook};
  Delivery delivery(request);
  DeliveryReply& reply = delivery.reply;
  try {
    if (delivery.run.files_removed && request.target.type != TargetType::kS3 &&
        request.target.type != TargetType::kWebhook && request.threads.empty() &&
        !delivery.store.measurements.any_of_run(request.run))
      throw TransferError(Outcome::kRefused, "gc has removed the run's measurements");
    kTargets.at(static_cast<std::size_t>(request.target.type))(delivery);
  } catch (const TransferError& error) {
    reply = {error.outcome, error.what(), error.retry_after, error.is_in_doubt};
  } catch (const std::exception& error) {
    reply = {Outcome::kRefused, error.what()};
  }
  reply.reason = one_line(Masker(delivery.secrets).mask(reply.reason), 600);
  return reply;
}

}  // namespace sweepd
