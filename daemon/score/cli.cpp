#include "base/error.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "daemon/api/views.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/run_cli/presenter.hpp"
#include "daemon/score/feature.hpp"
#include "daemon/score/messages.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {
namespace {

class ScoreLines : public Presenter {
 public:
  void present(const RunView& run, Presentation& shown) override {
    shown.markdown_items += scores_markdown(run);
  }
};

std::string score_details(const ScoreView& score) {
  if (score.error) return *score.error;
  if (score.coverage) {
    const std::optional<double> low = score.low.value_or(std::nullopt);
    const std::optional<double> high = score.high.value_or(std::nullopt);
    return formatted(
        "{}; {} benchmarks",
        low && high ? formatted("{:.3f} to {:.3f}", *low, *high) : "too few rounds for an interval",
        *score.coverage);
  }
  Strings parts;
  const Json given = score.parts.value_or(Json::object());
  for (const auto& [key, value] : given.items()) {
    if (value.is_number() && key != "total")
      parts.push_back(
          key + " " +
          (value.is_number_float() ? formatted("{:.4g}", value.get<double>()) : dump_json(value)));
  }
  return join(parts, ", ");
}

std::string describe_scores(const RunScores& reply) {
  Table table({"CONFIG", "SCORE", "DETAILS"});
  for (const ScoreView& one : reply.scores)
    table.add({one.config, one.score ? formatted("{:.3f}", *one.score) : "", score_details(one)});
  if (reply.method != ScoreMethod::kGeomean) return table.text();
  return table.text() +
         one_line(formatted("A score above 1 is that many times better than {}.",
                            reply.scores.at(0).baseline.value_or(""))) +
         "\n";
}

struct ScoreOptions {
  AskScore request;
  Text version;
  ScoreFilesRequest files;
};

int command_score(ScoreOptions& given, Session& session) {
  AskScore& request = given.request;
  ScoreFilesRequest& files = given.files;
  const bool names_files = !files.file.empty() || !files.folder.empty() || !files.report.empty();
  if (request.run.text.empty()) {
    if (!names_files)
      fail(Fault::kInput, "name a RUN, or give --benchmark_data_file, --benchmark_data_dir or --report-json");
    files.version = given.version.value_or(files.version);
    files.reference = request.reference.value_or("");
    files.models = request.models.value_or("");
    files.json = session.json;
    become_worker(files);
  }
  if (names_files || files.relative || files.norm_only || !files.output.empty())
    fail(Fault::kInput, "a RUN takes only --method, --reference and --models; the other flags are for files");
  if (given.version) request.method = "torchbench-" + *given.version;
  for (Text* file : {&request.reference, &request.models})
    *file = file->value_or("").empty() ? Text() : std::filesystem::absolute(file->value_or("")).string();
  request.directory = std::filesystem::current_path();
  const RunScores reply = session.client().call(request);
  session.show(reply, describe_scores(reply));
  return std::any_of(reply.scores.begin(), reply.scores.end(),
                     [](const ScoreView& one) { return one.error.has_value(); })
             ? 1
             : 0;
}

}  // namespace

void add_score_presenter(Presenters& presenters) { presenters.add<ScoreLines>(); }

void add_score_command(CommandLine& line) {
  auto [options, given] =
      line.add({"score", "Score a run; or, with TorchBench's or ExecuTorch's flags, files",
                "score last\n  sweepctl score --score_version v1 --benchmark_data_file result.json"},
               command_score);
  options.value("RUN", "", given.request.run.text, "A run's id, or 'last'")
      .value("--method", "NAME", given.request.method,
             "geomean, torchbench-v1, torchbench-v2 or pass-rate; default the sweep's, or geomean")
      .value("--reference", "FILE", given.request.reference,
             "TorchBench's reference times; default the checkout's, in this folder")
      .value("--models", "FILE", given.request.models,
             "A table of model, category and domain; default from the checkout")
      .value("--score_version", "v1|v2", given.version, "TorchBench's score; default v1")
      .value("--benchmark_data_file", "FILE", given.files.file, "Score this result of pytest-benchmark")
      .value("--benchmark_data_dir", "DIR", given.files.folder, "Score each result in this folder")
      .flag("--relative", given.files.relative, "The first file is the reference")
      .flag("--output-norm-only", given.files.norm_only, "Print the first file as a reference")
      .value("--output-json,--output-v3", "FILE", given.files.output,
             "Also write the scores, or the pass rate's v3 records, here")
      .value("--report-json", "FILE", given.files.report,
             "The pass rate of this pytest-json-report or JUnit file");
  for (const char* label : {"suite", "flow", "git_sha", "workflow_run_id", "workflow_run_url", "runner_name"})
    options.value("--" + replace_all(label, "_", "-"), "TEXT", given.files.labels[label],
                  "For the pass rate's records");
}

}  // namespace sweepd
