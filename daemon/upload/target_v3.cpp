// One gzipped object of JSON lines for each task and each v3 file, under upstream's keys.

#include <zlib.h>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/secrets/json_keys.hpp"
#include "base/secrets/masker.hpp"
#include "base/text.hpp"
#include "daemon/http/http.hpp"
#include "daemon/http/outcome.hpp"
#include "daemon/http/s3_client.hpp"
#include "daemon/upload/delivery.hpp"
#include "daemon/upload/run_export.hpp"
#include "daemon/upload/v3_key.hpp"
#include "daemon/upload/v3_records.hpp"
#include "db/task_store.hpp"
#include "results/formats/formats.hpp"
#include "results/formats/lenient_json.hpp"
#include "results/measurement.hpp"
#include "runners/host/host_fingerprint.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/spec/ci.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {
namespace {

class GzipLines {
 public:
  GzipLines() {
    constexpr int kWithGzipHeader = 15 + 16;
    if (deflateInit2(&stream_, 3, Z_DEFLATED, kWithGzipHeader, 8, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  GzipLines(const GzipLines&) = delete;
  GzipLines& operator=(const GzipLines&) = delete;
  ~GzipLines() { deflateEnd(&stream_); }

  void add(const std::string& line) { compress((count++ == 0 ? "" : "\n") + line, Z_NO_FLUSH); }
  std::string finish() {
    compress("", Z_FINISH);
    return std::move(body_);
  }

  std::size_t count = 0;

 private:
  void compress(std::string text, int flush) {
    std::array<char, 16 * kKiB> buffer;
    stream_.next_in = reinterpret_cast<Bytef*>(text.data());
    stream_.avail_in = static_cast<uInt>(text.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream_.avail_out = buffer.size();
      deflate(&stream_, flush);
      body_.append(buffer.data(), buffer.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
  }

  z_stream stream_{};
  std::string body_;
};

/// The files of a run that an earlier release collected have not been masked.
void mask_credentials(Json& extra_info) {
  static const Masker masker;
  const std::string text = dump_json(extra_info);
  const std::string masked = masker.mask(mask_credential_keys(text, KeyMasking::kAll).value_or(text));
  if (masked != text) extra_info = parse_json(masked);
}

using RecordSink = std::function<void(Json)>;

struct V3Object {
  std::string part;
  std::string file_name;
  std::string token;  ///< The same for the same content, whenever it is sent.
  std::function<void(const RecordSink&)> produce;
};

class V3Objects {
 public:
  explicit V3Objects(Delivery& delivery) : ci(delivery.filing(true)), delivery_(delivery) {
    // An import's files are taken to be from this host, unless they came from another CI run.
    const bool is_local_import = delivery.holds_files_as_given() && !delivery.spec.origin.has_artifacts;
    const StringMap host = is_local_import ? take_fingerprint(delivery.request.host, {}, {})
                                           : delivery.store.machine.fingerprint(delivery.run.id);
    if (!host.empty()) runners_.push_back(v3_runner(host));
  }

  void for_each(const std::function<void(const V3Object&)>& visit) {
    const std::vector<StringMap> nodes = delivery_.store.allocations.fingerprints(delivery_.run.id);
    const Json of_the_run = runners_;
    for (const TaskRow& task : delivery_.measured_tasks()) {
      for (const StringMap& node : nodes) {
        if (value_or(node, "node") == task.node) runners_ = Json::array({v3_runner(node)});
      }
      SentWhole whole;
      delivery_.for_each_result_file(task, ".json", [&](const std::string& name, const std::string& text) {
        if (!whole.add_file(name, text, kV3Format.name)) return;
        const std::string stem =
            (delivery_.holds_files_as_given() ? "" : prefix_of(task) + "_") + Path(name).stem().string();
        visit({formatted("{}/{}", task.attempt, name), stem,
               hash_text(text) + (delivery_.holds_files_as_given() ? "" : delivery_.token()),
               [&](const RecordSink& sink) { pass_through(text, sink); }});
      });
      visit({std::to_string(task.attempt), prefix_of(task),
             formatted("{}-{}", delivery_.token(), task.attempt),
             [&](const RecordSink& sink) { convert(task, whole, sink); }});
    }
    runners_ = of_the_run;
    for (const auto& entry : delivery_.store.scores.of_run(delivery_.run.id)) {
      const std::string method(name_of(entry.first));
      const std::string digest = hash_text(entry.second).substr(0, 16);
      // A pass rate is among its task's records already.
      if (entry.first != ScoreMethod::kPassRate)
        visit({"score " + digest, formatted("{}_{}", delivery_.run.label, method), delivery_.token() + digest,
               [&](const RecordSink& sink) { convert_scores(method, parse_json(entry.second), sink); }});
    }
  }

  [[nodiscard]] std::string line_of(Json record) const {
    if (delivery_.is_partial() && member(record, "benchmark").is_object() &&
        !member(record.at("benchmark"), "extra_info").is_array())
      record["benchmark"]["extra_info"]["partial"] = "true";
    return complete_v3_record(std::move(record), ci, static_cast<std::int64_t>(delivery_.request.stamp),
                              runners_)
        .dump(-1, ' ', true, Json::error_handler_t::replace);
  }

  const CiInfo ci;

 private:
  [[nodiscard]] std::string prefix_of(const TaskRow& task) const {
    return replace_all(
        one_line(delivery_.run.label + "_" + join(task_path(delivery_.spec, task.plan), "_"), 400), "/", "_");
  }

  /// Whole, but for values that are not numbers, which the table would store as 0, and for credentials.
  static void pass_through(const std::string& text, const RecordSink& sink) {
    for_each_json_record(text, [&](Json record) {
      const auto values = record.at("metric").find("benchmark_values");
      if (values != record.at("metric").end() && values->is_array() && !values->empty()) {
        values->erase(std::remove(values->begin(), values->end(), nullptr), values->end());
        if (values->empty()) return;
      }
      for (Json& part : record) {
        if (part.is_object() && part.contains("extra_info")) mask_credentials(part["extra_info"]);
      }
      sink(std::move(record));
    });
  }

  void convert(const TaskRow& task, const SentWhole& whole, const RecordSink& sink) {
    const RunSpec& spec = delivery_.spec;
    const JobSpec& job = spec.job(task.plan.job);
    Variables variables = task_variables(spec, task.plan);
    overlay(variables,
            {{"SWEEP_RUN_ID", std::to_string(delivery_.run.id)},
             {"SWEEP_COMMIT",
              spec.recipe.checkouts.empty()
                  ? ci.commit
                  : recipe_for(spec.recipe, spec.config(task.plan.config)).checkouts.front().commit},
             {"SWEEP_CI_COMMIT", ci.commit},
             {"SWEEP_CI_RUN_ID", std::to_string(ci.run_id)},
             {"SWEEP_CI_URL", ci.url}});
    StringMap names{{"benchmark", spec.sweep}};
    StringMap extra;
    if (task.plan.config != "default") names["backend"] = extra["config"] = task.plan.config;
    if (spec.jobs.size() > 1) extra["job"] = job.name;
    for (const MatrixValue& value : job.cells.at(task.plan.cell).values) {
      if (value.member_of.empty()) extra[value.key] = value.text;
    }
    for (const auto& [key, value] : job.v3.names) names[key] = fill_in_variables(value, variables);
    for (const auto& [key, value] : job.v3.extra_info) extra[key] = fill_in_variables(value, variables);
    delivery_.for_each_measurement(task, whole, [&](const Measurement& measurement) {
      // Under a model's name, the task's own cost would pass for the model's.
      const bool is_misplaced =
          names.contains("model") && !measurement.main && measurement.benchmark == job.name;
      if (!is_misplaced) sink(v3_record(measurement, names, extra));
    });
  }

  void convert_scores(const std::string& method, const Json& scores, const RecordSink& sink) const {
    for (const Json& score : scores) {
      const std::string config = score.at("config");
      const Json figures =
          score.contains("parts") ? score.at("parts").flatten() : Json{{"/score", score.at("score")}};
      for (const auto& [path, value] : figures.items()) {
        if (value.is_number())
          sink(v3_record({method, path.substr(path.rfind('/') + 1), value, ""},
                         {{"benchmark", delivery_.spec.sweep}, {"backend", config}}, {{"config", config}}));
      }
    }
  }

  Delivery& delivery_;
  Json runners_ = Json::array();
};

/// Nothing, if the credentials may not read it.
std::optional<std::string> token_at(Delivery& delivery, S3Client& s3, const std::string& key) {
  const HttpRequest head = s3.signed_request(key, "", {.method = "HEAD"});
  const HttpReply reply = delivery.http.send(head);
  if (reply.status == 403) return std::nullopt;
  if (!reply.ok()) throw failure_in(head, reply);
  return value_or(reply.headers, "x-amz-meta-sweepd-part");
}

std::string note_of_try(const std::string& token, const std::string& stem) {
  return "copy of " + token + " " + stem;
}

std::string numbered_key(const std::string& stem, std::int64_t copy) {
  return stem + (copy == 1 ? "" : formatted("-{}", copy)) + ".json";
}

/// sweepd 0.1 wrote keys as they came. Where one of its tries may have arrived, that key must be kept.
std::string stem_to_write(Delivery& delivery, S3Client& s3, const std::string& raw,
                          const std::string& token) {
  const auto tried = parse_integer(delivery.recall(note_of_try(token, raw)));
  if (!tried || raw == loadable_key(raw)) return loadable_key(raw);
  const HttpReply reply =
      delivery.http.send(s3.signed_request(numbered_key(raw, *tried), "", {.method = "HEAD"}));
  return reply.status == 404 ? loadable_key(raw) : raw;
}

/// Every write under v3/ loads the object into the table, so a key is written only if it is free.
void put_once(Delivery& delivery, S3Client& s3, const std::string& stem, const std::string& token,
              const std::string& body) {
  constexpr int kMostNamesakes = 1000;
  const std::string note = note_of_try(token, stem);
  const std::optional<std::int64_t> tried = parse_integer(delivery.recall(note));
  for (std::int64_t copy = tried.value_or(1); copy <= kMostNamesakes; ++copy) {
    const std::string key = numbered_key(stem, copy);
    const HttpRequest put =
        s3.signed_request(key, "",
                          {.method = "PUT",
                           .headers = {"Content-Type: application/json", "Content-Encoding: gzip",
                                       "If-None-Match: *", "x-amz-meta-sweepd-part: " + token},
                           .body = body});
    delivery.remember(note, std::to_string(copy));
    HttpReply reply;
    try {
      reply = delivery.http.send(put);
      if (!reply.ok() && reply.status != 412) throw failure_in(put, reply);
    } catch (const TransferError& error) {
      if (!error.is_in_doubt && tried != copy) delivery.remember(note, "none");
      throw;
    }
    if (reply.ok()) return;
    const bool may_be_ours = tried == copy || reply.tries > 1;
    if (!may_be_ours) delivery.remember(note, "none");
    const std::optional<std::string> owner = token_at(delivery, s3, key);
    if (owner ? *owner == token : may_be_ours) return;
  }
  throw TransferError(Outcome::kRefused, stem + ".json and its numbered namesakes are all taken");
}

}  // namespace

void deliver_v3(Delivery& delivery) {
  V3Objects objects(delivery);
  S3Client s3(delivery.http, delivery.target, delivery.request.credentials, delivery.secrets);
  const CiInfo& ci = objects.ci;
  const std::string folder =
      formatted("v3/{}/{}/{}/", ci.repo, ci.run_id,
                ci.job_id == 0 && !delivery.spec.origin.has_artifacts ? "JOB_ID" : std::to_string(ci.job_id));
  objects.for_each([&](const V3Object& object) {
    if (delivery.has_sent(object.part)) return;
    GzipLines lines;
    object.produce([&](Json record) { lines.add(objects.line_of(std::move(record))); });
    if (lines.count == 0) return;
    delivery.offer(object.part,
                   formatted("s3://{}/{}.json: {}", delivery.target.bucket,
                             loadable_key(folder + object.file_name), count_of(lines.count, "record")),
                   [&] {
                     put_once(delivery, s3,
                              stem_to_write(delivery, s3, folder + object.file_name, object.token),
                              object.token, lines.finish());
                   });
  });
}

void for_each_v3_line(Delivery& delivery, const std::function<void(const std::string&)>& visit) {
  V3Objects objects(delivery);
  objects.for_each([&](const V3Object& object) {
    object.produce([&](Json record) { visit(objects.line_of(std::move(record))); });
  });
}

}  // namespace sweepd
