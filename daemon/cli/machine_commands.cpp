// doctor, host and monitor.

#include <set>
#include "base/finding.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/client.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "results/differences.hpp"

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

StringMap fetch_fingerprint(Client& client, const std::string& name) {
  const Json run = client.call("status", {{"run", name}});
  if (run.at("host").empty())
    fail(Fault::kFailure, "run {} has no host fingerprint; only runs that reached their tasks have one",
         shown(run.at("id")));
  return run.at("host");
}

/// "LEAST-MOST" over the samples that have the field.
std::string range_of(const Json& samples, const char* field) {
  std::set<long> values;
  for (const Json& sample : samples) {
    if (!sample.at(field).is_null()) values.insert(std::lround(sample.at(field).get<double>()));
  }
  if (values.size() < 2) return values.empty() ? "" : std::to_string(*values.begin());
  return formatted("{}-{}", *values.begin(), *values.rbegin());
}

Strings attempt_row(const Json& attempt) {
  const Json& host = attempt.at("samples").at("host");
  Json gpus = Json::array();
  std::set<std::string> reasons;
  for (const Json& series : attempt.at("samples").at("gpus"))
    gpus.insert(gpus.end(), series.begin(), series.end());
  for (const Json& sample : gpus) reasons.merge(sample.at("reasons").get<std::set<std::string>>());
  const Json& disturbances = attempt.at("disturbances");
  return {formatted("#{} {} {} round {}", shown(attempt.at("attempt")), shown(attempt.at("config")),
                    shown_job(attempt), shown(attempt.at("round"))),
          shown(attempt.at("state")),
          range_of(host, "cpu"),
          range_of(host, "memory"),
          range_of(gpus, "utilization"),
          range_of(gpus, "graphics_clock"),
          range_of(gpus, "power"),
          range_of(gpus, "temperature"),
          disturbances.empty() ? join({reasons.begin(), reasons.end()}, ", ") : join(disturbances, "; ")};
}

}  // namespace

int command_doctor(const Arguments& arguments) {
  Client client(arguments.socket);
  const Json reply = client.call("doctor", client.with_host_file(Json::object()));
  std::vector<Finding> findings = examine_tools();
  findings.push_back(examine_variables(reply.at("default_variables")));
  append(findings, reply.at("findings").get<std::vector<Finding>>());
  const bool is_fit = std::none_of(findings.begin(), findings.end(),
                                   [](const Finding& finding) { return finding.status == Health::kError; });
  arguments.json ? print_json({{"ok", is_fit}, {"findings", findings}}) : print(describe_findings(findings));
  return is_fit ? 0 : 1;
}

int command_host(const Arguments& arguments) {
  Client client(arguments.socket);
  const StringMap first = fetch_fingerprint(client, arguments.run);
  if (arguments.second_run.empty()) {
    Table table({"FACT", "VALUE"});
    for (const auto& [name, value] : first) table.add({name, value});
    arguments.json ? print_json(first) : print(table.text());
    return 0;
  }
  const std::vector<Difference> changes = differences(first, fetch_fingerprint(client, arguments.second_run));
  Table table({"FACT", "RUN " + arguments.run, "RUN " + arguments.second_run});
  for (const Difference& change : changes) table.add({change.name, change.before, change.after});
  arguments.json ? print_json(changes)
                 : print(table.empty() ? "The two runs had the same host, boot and tuning.\n" : table.text());
  return 0;
}

int command_monitor(const Arguments& arguments) {
  Client client(arguments.socket);
  JsonArrayPrinter array;
  Table table({"ATTEMPT", "STATE", "CPU %", "MEMORY MiB", "GPU %", "GPU MHz", "GPU W", "GPU C", "NOTES"});
  for (Json page = client.call("monitor", {{"run", arguments.run}}); !page.at("attempts").empty();
       page = client.call("monitor",
                          {{"run", page.at("run")}, {"after", page.at("attempts").back().at("attempt")}})) {
    for (const Json& attempt : page.at("attempts"))
      arguments.json ? array.add(attempt) : table.add(attempt_row(attempt));
  }
  arguments.json ? array.finish()
                 : print(table.empty() ? "No attempt has ended yet.\n"
                                       : table.text_within(terminal_columns(STDOUT_FILENO)));
  return 0;
}

}  // namespace sweepd
