#include "runners/supervisor/phase_command.hpp"

#include <unistd.h>

#include "base/format.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr Bytes kMaxChannelSize = 32 * kMiB;
constexpr std::string_view kEndOfDump("\0\0", 2);

}  // namespace

PhaseCommand phase_command(const Phase& phase, const StepExports& exports, const Secrets& secrets) {
  PhaseCommand command{phase.argv, phase.variables};
  if (phase.role == Role::kProgram) return command;
  apply_exports(exports.from_host, command.variables);
  std::string prelude = phase.prelude.empty() ? "" : "eval " + shell_quote(phase.prelude) + "\n";
  std::string script = phase.script;
  if (phase.as_submitter && !exports.from_submitter.empty()) {
    // After activation, so that the hook has the last word; in a variable, because `ps` shows arguments.
    apply_exports(exports.from_submitter, command.variables);
    command.variables["__sweepd_exports"] = exports_as_script(exports.from_submitter);
    prelude += "eval \"$__sweepd_exports\"; unset __sweepd_exports\n";
  }
  for (const auto& [name, value] : phase.fixed_variables)
    prelude += formatted("export {}={}\n", name, shell_quote(value));
  if (phase.role == Role::kJob || phase.role == Role::kService)
    prelude += formatted("printf %s \"${{EPOCHREALTIME-}}\" >&{0}; exec {0}>&-\n", kChannelFd);
  if (phase.role == Role::kWarmUp) prelude += "/bin/mkdir -p -- \"$SWEEP_OUTPUT\" \"$SWEEP_ANSWERS\"\n";
  if (phase.role == Role::kSetUp) {
    // Twice over: the trap is for a hook that calls `exit`, the last line for one that sets its own trap.
    prelude +=
        formatted("__sweepd_dump() {{ /usr/bin/env -0; printf '\\0'; }} >&{} 2>/dev/null\n", kChannelFd);
    prelude += "__sweepd_dump; trap __sweepd_dump EXIT\n";
    script += "\n\n{ __sweepd_status=$?; set +x; } 2>/dev/null; __sweepd_dump; exit $__sweepd_status";
  }
  command.argv = bash_command(prelude, script, command.variables, secrets);
  return command;
}

void enter_image(const StepSpec& spec, const Phase& phase, Strings& argv, Variables& variables) {
  ImageEntry entry = phase.image.value_or(ImageEntry());
  for (const Path& folder : {spec.output_folder, spec.temp_folder.parent_path()}) {
    if (!folder.empty()) entry.mounts.push_back({folder, folder});
  }
  overlay(variables, phase.fixed_variables);
  const ActingAs submitter(spec.submitter);
  entry.enter(argv, variables, phase.workdir, spec.temp_folder);
}

std::string content_of_channel(const Fd& channel) {
  lseek(channel.get(), 0, SEEK_SET);
  return read_up_to(channel.get(), kMaxChannelSize, "the reply");
}

std::optional<double> start_time_in_channel(std::string_view channel) {
  return parse_number(replace_all(channel, ",", "."));  // bash follows the locale.
}

Exports exports_in_channel(std::string_view channel) {
  std::vector<std::string_view> dumps;
  for (std::size_t end = 0; (end = channel.find(kEndOfDump)) != std::string_view::npos;) {
    dumps.push_back(channel.substr(0, end));
    channel.remove_prefix(end + kEndOfDump.size());
  }
  return dumps.empty() ? Exports()
                       : exports_between(parse_variables(dumps.front()), parse_variables(dumps.back()));
}

}  // namespace sweepd
