// doctor, host and monitor.

#include <unistd.h>
#include <cmath>

#include "base/error.hpp"
#include "base/shell.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/tones.hpp"
#include "daemon/api/views.hpp"
#include "daemon/cli/command_line.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/host/feature.hpp"
#include "daemon/host/messages.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"
#include "results/differences.hpp"
#include "runners/host/finding.hpp"
#include "runners/host/telemetry.hpp"

namespace sweepd {
namespace {

/// On the caller's PATH, since that is what their runs get.
std::vector<Finding> examine_tools() {
  const auto tool = [](const Strings& names, Health otherwise, const char* remedy) -> Finding {
    for (const std::string& name : names) {
      if (const auto found = find_program(name, value_or(own_variables(), "PATH")))
        return {names.front(), Health::kOk, *found};
    }
    return {names.front(), otherwise, "not on your PATH", remedy};
  };
  return {tool({"bash"}, Health::kError, "install bash, which runs every job"),
          tool({"git"}, Health::kWarning, "install git, for 'source'"),
          tool({"python3"}, Health::kWarning, "install python3 and python3-venv, for .txt configs"),
          tool({"uv"}, Health::kNote, "install uv, which builds environments faster than pip"),
          tool({"conda", "mamba", "micromamba"}, Health::kNote, "install micromamba, for .yml configs")};
}

/// TorchBench refuses to run with these, as they slow PyTorch down.
Finding examine_variables(const Strings& in_defaults) {
  Strings reaching_jobs;
  Strings in_this_shell;
  for (const char* name : {"DEBUG", "MKLDNN_VERBOSE", "PYTORCH_JIT_LOG_LEVEL"}) {
    if (is_listed(in_defaults, name)) reaching_jobs.emplace_back(name);
    if (own_variables().contains(name)) in_this_shell.emplace_back(name);
  }
  if (!reaching_jobs.empty())
    return {"variables", Health::kWarning, "the host's defaults set " + join(reaching_jobs, ", "),
            "remove that from 'vars'"};
  return finding_that(
      in_this_shell.empty(), "variables",
      in_this_shell.empty() ? "no debugging variable is set" : "your shell sets " + join(in_this_shell, ", "),
      Health::kNote, "jobs start without it; keep it out of 'pass_env'");
}

std::string describe_findings(const std::vector<Finding>& findings) {
  Table table({"CHECK", "STATUS", "FINDING"});
  std::string remedies;
  for (const Finding& finding : findings) {
    table.add({finding.check, std::string(name_of(finding.status)), finding.detail});
    if (!finding.remedy.empty()) remedies += formatted("  {}: {}\n", finding.check, finding.remedy);
  }
  return table.text() + (remedies.empty() ? "" : "\nRemedies:\n" + remedies);
}

struct Fitness {
  bool ok = false;
  std::vector<Finding> findings;
  SWEEPD_FIELDS(ok, findings);
};

int command_doctor(AskDoctor& request, Session& session) {
  const Diagnosis diagnosis = session.client().call(request);
  std::vector<Finding> findings = examine_tools();
  findings.push_back(examine_variables(diagnosis.default_variables));
  append(findings, diagnosis.findings);
  const bool is_fit = std::none_of(findings.begin(), findings.end(),
                                   [](const Finding& finding) { return finding.status == Health::kError; });
  session.show(Fitness{is_fit, findings}, describe_findings(findings));
  return is_fit ? 0 : 1;
}

StringMap fetch_fingerprint(Client& client, const RunName& name) {
  const RunView run = client.call(ShowRun{name});
  if (run.host.empty())
    fail(Fault::kFailure, "run {} has no host fingerprint; only runs that reached their tasks have one",
         run.id);
  return run.host;
}

struct HostOptions {
  RunName run;
  RunName other;
};

int command_host(HostOptions& given, Session& session) {
  const StringMap first = fetch_fingerprint(session.client(), given.run);
  if (given.other.text.empty()) {
    Table table({"FACT", "VALUE"});
    for (const auto& [name, value] : first) table.add({name, value});
    session.show(first, table.text());
    return 0;
  }
  const std::vector<Difference> changes =
      differences(first, fetch_fingerprint(session.client(), given.other));
  Table table({"FACT", "RUN " + given.run.text, "RUN " + given.other.text});
  for (const Difference& change : changes) table.add({change.name, change.before, change.after});
  session.show(changes, table.empty() ? "The two runs had the same host, boot and tuning.\n" : table.text());
  return 0;
}

/// "LEAST-MOST" over the samples that have the field.
template <typename Sample>
std::string range_of(const std::vector<Sample>& samples, std::optional<double> Sample::*field) {
  std::set<long> values;
  for (const Sample& sample : samples) {
    if (const std::optional<double>& value = sample.*field) values.insert(std::lround(*value));
  }
  if (values.size() < 2) return values.empty() ? "" : std::to_string(*values.begin());
  return formatted("{}-{}", *values.begin(), *values.rbegin());
}

void add_attempt(Table& table, const AttemptView& attempt) {
  const std::vector<HostSample>& host = attempt.samples.host;
  std::vector<GpuSampleView> gpus;
  std::set<std::string> reasons;
  for (const auto& [index, series] : attempt.samples.gpus) append(gpus, series);
  for (const GpuSampleView& sample : gpus) reasons.insert(sample.reasons.begin(), sample.reasons.end());
  table.add(
      {formatted("#{} {} {} round {}", attempt.attempt, attempt.config, attempt.shown_job(), attempt.round),
       std::string(name_of(attempt.state)), range_of(host, &HostSample::cpu),
       range_of(host, &HostSample::memory), range_of(gpus, &GpuSampleView::utilization),
       range_of(gpus, &GpuSampleView::graphics_clock), range_of(gpus, &GpuSampleView::power),
       range_of(gpus, &GpuSampleView::temperature)},
      attempt.disturbances.empty() ? Strings(reasons.begin(), reasons.end()) : attempt.disturbances);
}

int command_monitor(ReadMonitor& request, Session& session) {
  Client& client = session.client();
  JsonArrayPrinter array;
  Table table({"ATTEMPT", "STATE", "CPU %", "MEMORY MiB", "GPU %", "GPU MHz", "GPU W", "GPU C"});
  table.say_once({"GPU %", "GPU MHz", "GPU W", "GPU C"});
  table.paint("STATE", tone_of);
  for (MonitorPage page = client.call(request); !page.attempts.empty();
       page = client.call(ReadMonitor{run_name(page.run), page.attempts.back().attempt})) {
    for (const AttemptView& attempt : page.attempts) {
      if (session.json) {
        array.add(attempt);
      } else {
        add_attempt(table, attempt);
      }
    }
  }
  if (session.json) {
    array.finish();
  } else {
    print_summary(table.empty() ? "No attempt has ended yet.\n" : table.text());
  }
  return 0;
}

}  // namespace

void add_inspection_commands(CommandLine& line) {
  auto [monitor, reading] =
      line.add({"monitor", "Show what the machine did during each attempt", "monitor last"}, command_monitor);
  monitor.run(reading.run);
  auto [host, given] =
      line.add({"host", "Show a run's host fingerprint, or how two runs' differ", "host 6 7"}, command_host);
  host.run(given.run).value("OTHER", "", given.other.text, "A second run");
  line.add({"doctor", "Check that this host is fit for benchmarks, and say how to mend it", "doctor"},
           command_doctor);
}

}  // namespace sweepd
