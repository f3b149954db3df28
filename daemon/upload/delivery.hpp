#pragma once

#include <functional>

#include "base/secrets/secrets.hpp"
#include "daemon/http/http.hpp"
#include "daemon/upload/messages.hpp"
#include "daemon/upload/run_export.hpp"
#include "sweeps/read/upload_sections.hpp"
#include "sweeps/spec/ci.hpp"

namespace sweepd {

/// One try at one upload. A target cuts the run into parts, always the same ones, and offers each.
class Delivery : public RunExport {
 public:
  explicit Delivery(const DeliveryRequest& asked);

  /// Sends a part unless it has gone before; in a dry run, only lists its description.
  void offer(const std::string& part, const std::string& description, const std::function<void()>& send);
  [[nodiscard]] bool has_sent(const std::string& part) const { return parts_.contains(part); }
  /// For a later try.
  void remember(const std::string& name, const std::string& value);
  [[nodiscard]] std::string recall(const std::string& name) const { return value_or(parts_, name); }

  /// Where the records are filed. Outside CI: under the run's own time and id.
  CiInfo filing(bool needs_job_id);

  const DeliveryRequest& request;
  const UploadTarget& target;
  Http http;
  Secrets secrets;  ///< Kept out of the reply.
  DeliveryReply reply;

 private:
  StringMap parts_;
};

DeliveryReply deliver(const DeliveryRequest& request);

// One for each type of target.
void deliver_v3(Delivery& delivery);
void deliver_s3(Delivery& delivery);
void deliver_clickhouse(Delivery& delivery);
void deliver_scribe(Delivery& delivery);
void deliver_github_issue(Delivery& delivery);
void deliver_github_comment(Delivery& delivery);
void deliver_webhook(Delivery& delivery);

/// For `results --v3`: the records that a v3 target would get, as JSON lines.
void for_each_v3_line(Delivery& delivery, const std::function<void(const std::string&)>& visit);

}  // namespace sweepd
