// TorchBench's results and scores. Scribe cannot drop a duplicate, so a lost reply may repeat one batch.

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/http/http.hpp"
#include "daemon/http/outcome.hpp"
#include "daemon/upload/delivery.hpp"
#include "daemon/upload/scribe_messages.hpp"
#include "db/database.hpp"
#include "db/task_store.hpp"
#include "results/formats/formats.hpp"
#include "results/formats/lenient_json.hpp"
#include "results/scores/torchbench_score.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {
namespace {

/// About 750 kB.
constexpr std::ptrdiff_t kMessagesPerBatch = 500;

using RecordVisitor = std::function<void(const TaskRow& task, const std::string& name, const Json& record)>;

void for_each_record(Delivery& delivery, const RecordVisitor& visit) {
  for (const TaskRow& task : delivery.measured_tasks()) {
    delivery.for_each_result_file(task, ".json", [&](const std::string& name, const std::string& text) {
      if (!contains_any(text, {"\"machine_info\"", "\"score\""})) return;
      std::vector<Json> records;
      try {
        for_each_json_record(text, [&](const Json& record) { records.push_back(record); });
      } catch (const Error&) {
        return;  // A broken file was kept, and counts for nothing.
      }
      for (const Json& record : records) visit(task, name, record);
    });
  }
}

/// From a score file among the run's files, as upstream's uploader takes it; else by the run's own reference.
class FileScores {
 public:
  explicit FileScores(Delivery& delivery) {
    for_each_record(delivery, [&](const TaskRow& task, const std::string& /*name*/, const Json& record) {
      if (member(record, "file").is_string() && member(record, "score").is_object())
        given_[{delivery.holds_files_as_given() ? 0 : task.id,
                Path(text_member(record, "file")).filename()}] = record.at("score").flatten();
    });
    const auto stored = delivery.store.scores.torchbench_reference(
        delivery.run.id, delivery.spec.score.value_or(ScoreSpec()).method);
    if (stored) reference_ = parse_json(*stored).get<TorchBenchReference>();
  }

  /// Empty for a result that lacks some of the reference's tests.
  [[nodiscard]] TorchBenchScore of(const TaskRow& task, const std::string& name, const Json& result) const {
    for (const TaskId scope : {task.id, TaskId{0}}) {
      const auto found = given_.find({scope, Path(name).filename()});
      if (found == given_.end()) continue;
      TorchBenchScore score;
      for (const auto& [path, value] : found->second.items())
        score.emplace_back(path.substr(path.rfind('/') + 1),
                           value.is_number() ? std::optional(value.get<double>()) : std::nullopt);
      return score;
    }
    if (!reference_)
      fail(Fault::kInput,
           "it has no TorchBench score; run 'sweepctl score RUN --method torchbench-v1' or v2, then upload "
           "again");
    try {
      return torchbench_score(*reference_, test_times(result, reference_->version));
    } catch (const Error&) {
      return {};
    }
  }

 private:
  std::map<std::pair<TaskId, std::string>, Json> given_;
  std::optional<TorchBenchReference> reference_;
};

void offer_messages(Delivery& delivery, const std::string& part, const std::string& name,
                    const Strings& messages) {
  delivery.offer(
      part, formatted("{}: {} of {}", delivery.target.url, count_of(messages.size(), "message"), name), [&] {
        const std::string token = value_or(delivery.request.credentials, "SCRIBE_GRAPHQL_ACCESS_TOKEN");
        if (token.empty())
          throw TransferError(Outcome::kNeedsCredentials, "it needs SCRIBE_GRAPHQL_ACCESS_TOKEN");
        delivery.http.require(
            {.method = "POST",
             .url = delivery.target.url,
             .body = form_encoded({{"access_token", token}, {"logs", scribe_envelopes(messages)}})});
      });
}

}  // namespace

void deliver_scribe(Delivery& delivery) {
  const FileScores scores(delivery);
  std::size_t results = 0;
  // Twice over: nothing goes until all of it is known to be sound.
  for (const bool is_sending : {false, true}) {
    for_each_record(delivery, [&](const TaskRow& task, const std::string& name, const Json& result) {
      if (recognise_format(result) != &kPytestBenchmarkFormat) return;
      ++results;
      const ScribeContext context{result, static_cast<std::int64_t>(delivery.request.stamp),
                                  delivery.is_partial()};
      Strings messages;
      TorchBenchScore score;
      try {
        messages = scribe_test_messages(context);
        score = scores.of(task, name, result);
      } catch (const Error& error) {
        reject({name}, "{}", error.what());
      }
      if (score.empty())
        delivery.reply.reason = name + " went without a score, as it lacks some of the reference's tests";
      for (std::ptrdiff_t first = 0; is_sending && first < std::ssize(messages); first += kMessagesPerBatch)
        offer_messages(delivery, formatted("{}/{} {}", task.attempt, name, first), name,
                       {messages.begin() + first,
                        messages.begin() + std::min(first + kMessagesPerBatch, std::ssize(messages))});
      if (is_sending && !score.empty())
        offer_messages(delivery, formatted("{}/{} score", task.attempt, name), name + "'s score",
                       {scribe_score_message(context, score)});
    });
  }
  if (results == 0)
    throw TransferError(
        Outcome::kRefused,
        "the run has no file of pytest-benchmark, which is all that Scribe's messages are made from");
}

}  // namespace sweepd
