#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/analysis/comparison_text.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/protocol/wire.hpp"
#include "daemon/report/feature.hpp"
#include "daemon/report/messages.hpp"
#include "daemon/report/page.hpp"
#include "daemon/report/prometheus.hpp"
#include "daemon/report/report_text.hpp"

namespace sweepd {
namespace {

/// A reader never sees half of it. A device, such as /dev/stdout, is only written to.
void write_output(const Path& file, const std::string& text) {
  if (is_folder(file) || !is_folder(std::filesystem::absolute(file).parent_path()))
    fail(Fault::kInput, "cannot write {}: name a file in a folder that exists", file.string());
  const auto kind = std::filesystem::symlink_status(file).type();
  if (kind == std::filesystem::file_type::regular || kind == std::filesystem::file_type::not_found) {
    replace_file(std::filesystem::absolute(file), text, Durability::kOnDisk);
  } else {
    write_file(file, text);
  }
}

struct ReportOptions {
  AskReport request;
  RunName other;
  std::string file;
};

int command_report(ReportOptions& given, Session& session) {
  if (!given.other.text.empty()) given.request.baseline_run = std::exchange(given.request.run, given.other);
  const std::string data = session.client().call(given.request);
  const bool is_markdown = is_one_of(lowercase(Path(given.file).extension().string()), {".md", ".markdown"});
  write_output(given.file,
               is_markdown ? report_markdown(parse_json(data).get<ReportData>()) : report_page(data));
  if (session.json) {
    print_json({{"file", std::filesystem::absolute(given.file)}});
  } else {
    tell("Wrote " + given.file);
  }
  return 0;
}

int command_metrics(std::string& file, Session& session) {
  const MetricsView facts = session.client().call(AskMetrics());
  if (!file.empty()) write_output(file, prometheus_text(facts));
  if (session.json) {
    print_json(facts);
  } else if (file.empty()) {
    print(prometheus_text(facts));
  }
  return 0;
}

// A program of its own, because the HTTP library would slow the start of every other command.
int command_dashboard(ServeDashboard& request, Session& session) {
  request.socket = session.socket;
  request.json = session.json;
  become_worker(request, kDashboardProgram);
}

}  // namespace

void add_report_commands(CommandLine& line) {
  auto [report, given] = line.add(
      {"report", "Write a run's report, as one HTML file or as Markdown", "report last -o report.html"},
      command_report);
  report.run(given.request.run)
      .value("OTHER", "", given.other.text, "A run to report on, compared with the first")
      .repeated("--metric", "NAME", given.request.metric, kMetricHelp)
      .required("-o,--output", "FILE", given.file, "Markdown if the name ends in .md");

  auto [dashboard, serving] =
      line.add({"dashboard", "Serve the queue, logs and reports to a browser, read-only",
                "dashboard --listen 127.0.0.1:8765"},
               command_dashboard);
  dashboard
      .value("--listen", "ADDRESS:PORT", serving.listen, "Default 127.0.0.1:8765; port 0 picks a free one")
      .repeated("--allow-host", "NAME", serving.hosts, "Another name that it may be reached by. Repeatable")
      .repeated("--history", "PLACE", serving.places,
                "Also show the sweeps of this history place. Repeatable")
      .flag("--no-token", serving.no_token,
            "Answer anyone who reaches it, as behind a proxy with a login of its own");

  auto [metrics, file] = line.add(
      {"metrics", "Print Prometheus metrics", "metrics -o /var/lib/prometheus/node-exporter/sweepd.prom"},
      command_metrics);
  metrics.value("-o,--output", "FILE", file, "Replace this file, all at once");
}

}  // namespace sweepd
