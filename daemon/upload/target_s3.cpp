// A run's outputs and logs, or an imported run's artifacts, under upstream's layout of keys.

#include <sys/stat.h>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/http/http.hpp"
#include "daemon/http/outcome.hpp"
#include "daemon/http/s3_client.hpp"
#include "daemon/upload/delivery.hpp"
#include "db/database.hpp"
#include "db/step_store.hpp"
#include "db/task_store.hpp"
#include "runners/step_log.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/spec/ci.hpp"

namespace sweepd {
namespace {

class FileSender {
 public:
  explicit FileSender(Delivery& delivery)
      : delivery_(delivery),
        s3_(delivery.http, delivery.target, delivery.request.credentials, delivery.secrets) {
    const CiInfo ci = delivery.filing(false);
    folder_ = formatted("{}/{}/{}/artifact/", ci.repo, ci.run_id, ci.attempt);
  }

  /// `source` tells apart the files that an earlier attempt left under the same name.
  void offer(StepId source, const std::string& name, const Fd& file) {
    struct stat status {};
    if (fstat(file.get(), &status) != 0) fail_errno("read", name);
    const auto size = static_cast<Bytes>(status.st_size);
    const std::string key = folder_ + name;
    const std::string note = "multipart " + key;
    Strings headers{std::string("Content-Type: ") +
                    (name.ends_with(".log") ? "text/plain" : "application/octet-stream")};
    if (delivery_.is_partial()) headers.emplace_back("x-amz-meta-partial: true");
    delivery_.offer(formatted("{} {}", source, name),
                    formatted("s3://{}/{}: {}", delivery_.target.bucket, key, format_size(size)), [&] {
                      if (!delivery_.recall(note).empty()) s3_.abandon(key, delivery_.recall(note));
                      s3_.put_file(key, file.get(), size, headers,
                                   [&](const std::string& id) { delivery_.remember(note, id); });
                    });
  }

 private:
  Delivery& delivery_;
  S3Client s3_;
  std::string folder_;
};

/// Some servers refuse a key with `.` or `..` between its slashes.
std::string as_key_part(const std::string& text) {
  return is_one_of(text, {".", ".."}) ? "_" + text : replace_all(one_line(text, 200), "/", "_");
}

void send_logs(Delivery& delivery, FileSender& sender, const std::string& home) {
  for (const StepRow& step : delivery.store.steps.list(delivery.run.id, 0, INT32_MAX)) {
    const Fd log = memory_file();
    LogChunk chunk;
    while (!(chunk = read_log(delivery.layout.step(step.run, step.id), chunk.next_offset, kMiB)).data.empty())
      write_all(log.get(), chunk.data, "a log");
    if (chunk.next_offset > 0)
      sender.offer(step.id, formatted("{}logs/{}-{}.log", home, step.id, as_key_part(step.title)), log);
  }
}

}  // namespace

void deliver_s3(Delivery& delivery) {
  if (delivery.run.files_removed) throw TransferError(Outcome::kRefused, "gc has removed the run's files");
  FileSender sender(delivery);
  if (delivery.spec.origin.has_artifacts) {
    const Path artifacts = delivery.layout.artifacts(delivery.run.submitter.identity.uid, delivery.run.id);
    for (const std::string& name : delivery.files_in(artifacts))
      sender.offer(0, name, delivery.open(artifacts / name));
    return;
  }
  // With the token, since the jobs of one CI run share a label, and may be on several hosts.
  const std::string home = formatted("{}-{}/", delivery.run.label, delivery.token().substr(0, 8));
  std::vector<TaskRow> launches;
  for (const TaskRow& task : delivery.store.tasks.list(delivery.run.id))
    append(launches, delivery.store.tasks.launches_of(task));
  for (const TaskRow& task : launches) {
    std::string folder = home;
    for (const std::string& part : task_path(delivery.spec, task.plan)) folder += as_key_part(part) + "/";
    if (!task.result.disturbances.empty()) folder += "disturbed/";
    for (const std::string& name : delivery.files_of(task))
      sender.offer(task.attempt, folder + name, delivery.open(delivery.output_of(task) / name));
  }
  send_logs(delivery, sender, home);
}

}  // namespace sweepd
