// report, dashboard and metrics.

#include <unistd.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "daemon/cli/client.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/report_text.hpp"
#include "results/report/metrics.hpp"
#include "results/report/page.hpp"

namespace sweepd {
namespace {

/// A reader never sees half of it. A device, such as /dev/stdout, is only written to.
void write_output(const Path& file, const std::string& text) {
  if (is_folder(file) || !is_folder(std::filesystem::absolute(file).parent_path()))
    fail(Fault::kInput, "cannot write {}: name a file in a folder that exists", file.string());
  const auto kind = std::filesystem::symlink_status(file).type();
  kind == std::filesystem::file_type::regular || kind == std::filesystem::file_type::not_found
      ? replace_file(std::filesystem::absolute(file), text, Durability::kCached)
      : write_file(file, text);
}

}  // namespace

int command_report(const Arguments& arguments) {
  const Json request = arguments.second_run.empty()
                           ? Json{{"run", arguments.run}}
                           : Json{{"baseline_run", arguments.run}, {"run", arguments.second_run}};
  const std::string data = Client(arguments.socket).call("report", request);
  const bool is_markdown =
      is_one_of(lowercase(Path(arguments.path).extension().string()), {".md", ".markdown"});
  write_output(arguments.path, is_markdown ? report_markdown(parse_json(data)) : report_page(data));
  arguments.json ? print_json({{"file", std::filesystem::absolute(arguments.path)}})
                 : tell("Wrote " + arguments.path);
  return 0;
}

int command_metrics(const Arguments& arguments) {
  const Json facts = Client(arguments.socket).call("metrics");
  if (!arguments.path.empty()) write_output(arguments.path, prometheus_text(facts));
  if (arguments.json) print_json(facts);
  if (!arguments.json && arguments.path.empty()) print(prometheus_text(facts));
  return 0;
}

// A program of its own, because the HTTP library would slow the start of every other command.
int command_dashboard(const Arguments& arguments) {
  const Json options{{"socket", arguments.socket},
                     {"listen", arguments.listen},
                     {"hosts", arguments.hosts},
                     {"json", arguments.json}};
  const CStrings argv(Strings{own_program("sweepd-dashboard"), dump_json(options)});
  execv(argv.get()[0], argv.get());
  fail_errno("start", argv.get()[0]);
}

}  // namespace sweepd
