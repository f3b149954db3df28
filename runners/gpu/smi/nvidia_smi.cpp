#include "runners/gpu/smi/nvidia_smi.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "runners/host/container.hpp"
#include "runners/local/processes.hpp"
#include "runners/step.hpp"

namespace sweepd {
namespace {

Strings query_arguments(const std::string& subject, const Strings& fields, const Strings& cards) {
  Strings arguments{formatted("--query-{}={}", subject, join(fields, ",")), "--format=csv,noheader,nounits"};
  if (!cards.empty()) append(arguments, {"-i", join(cards, ",")});
  return arguments;
}

std::string said_by(const CommandResult& result) {
  const std::string said = one_line(join(split_words(result.out), " "), 300);
  return said.empty() ? formatted("exit {}", result.status) : said;
}

/// Takes the field that the driver refused out of the list. False if that is not what went wrong.
bool avoid_unknown_field(Strings& fields, const std::string& complaint) {
  const auto unknown = std::find_if(fields.begin() + 1, fields.end(), [&](const std::string& field) {
    return contains(complaint, '"' + field + '"');
  });
  if (unknown == fields.end()) return false;
  if (*unknown == kReasonsField) {
    *unknown = kOldReasonsField;
  } else {
    fields.erase(unknown);
  }
  return true;
}

std::vector<SmiRow> rows_in(const CommandResult& result, const Strings& fields) {
  if (!result.ok()) throw GpuFault("nvidia-smi failed: " + said_by(result));
  return parse_smi_rows(split(result.out, '\n'), fields);
}

}  // namespace

std::optional<Path> find_nvidia_smi(const HostAccess& host) {
  if (!contains(host.nvidia_smi, "/")) return find_program(host.nvidia_smi, host.search_path);
  return access(host.nvidia_smi.c_str(), X_OK) == 0 ? std::optional<Path>(host.nvidia_smi) : std::nullopt;
}

std::string no_gpu_message(const HostAccess& host) {
  return formatted(
      "this host has no GPU that sweepd can see, as {} was not found; install NVIDIA's driver, or set "
      "paths.nvidia_smi in the host file",
      host.nvidia_smi);
}

Strings NvidiaSmi::command(const Strings& arguments) const {
  const auto program = find_nvidia_smi(host_);
  if (!program) throw GpuFault(no_gpu_message(host_));
  Strings argv{*program};
  append(argv, arguments);
  return argv;
}

// Not run_command(), which waits for what it kills: a process stuck in the driver never ends.
CommandResult NvidiaSmi::run(const Strings& arguments, int lock) const {
  const Fd out = memory_file();
  const Child child = spawn(
      {.argv = command(arguments), .variables = variables(), .descriptors = {lock, out.get(), out.get()}});
  pollfd ended{child.process.fd(), POLLIN, 0};
  if (poll(&ended, 1, poll_milliseconds(host_.nvidia_smi_timeout)) <= 0) {
    for (const ProcessId& process : descendants_of(child.pid)) signal_exactly(process, SIGKILL);
    child.process.signal(SIGKILL);
    throw GpuFault("nvidia-smi timed out: no answer within " + format_duration(host_.nvidia_smi_timeout));
  }
  int status = 0;
  waitpid(child.pid, &status, 0);
  lseek(out.get(), 0, SEEK_SET);
  CommandResult result{shell_status(status), read_up_to(out.get(), 4 * kMiB, "nvidia-smi's output")};
  if (!result.ok() && contains(result.out, "couldn't find libnvidia-ml.so"))
    throw DriverNotFound("nvidia-smi cannot find the driver's libnvidia-ml.so.1");
  return result;
}

// A UUID cannot come to mean another card, so it is tried first. But while any card is off the bus,
// nvidia-smi fails for every UUID and for all cards together. Indexes still work.
CommandResult NvidiaSmi::run_on(const Strings& uuids, const Arguments& arguments, Strings* lost,
                                int lock) const {
  CommandResult result = run(arguments(uuids), lock);
  if (lost_cards_in(result.out).empty()) return result;
  const CardList list = listing();
  if (lost != nullptr) *lost = list.lost;
  Strings indexes;
  for (const ChosenGpu& card : list.cards) {
    if (uuids.empty() || is_listed(uuids, card.uuid)) indexes.push_back(std::to_string(card.index));
  }
  if (uuids.empty() && indexes.empty() && !list.lost.empty()) return {};
  if (!indexes.empty() && indexes.size() >= uuids.size()) result = run(arguments(indexes), lock);
  if (!lost_cards_in(result.out).empty()) throw GpuFault("nvidia-smi failed: " + said_by(result));
  return result;
}

CommandResult NvidiaSmi::ask(const std::string& subject, const Strings& fields, const Strings& uuids,
                             Strings* lost) const {
  const auto arguments = [&](const Strings& cards) { return query_arguments(subject, fields, cards); };
  return run_on(uuids, arguments, lost, -1);
}

Variables NvidiaSmi::variables() const {
  Variables variables{{"PATH", host_.search_path}, {"LC_ALL", "C"}};
  if (!host_.library_path.empty()) variables["LD_LIBRARY_PATH"] = host_.library_path;
  return variables;
}

std::vector<SmiRow> NvidiaSmi::query(Strings fields, const Strings& uuids) const {
  return query_adjusting(fields, uuids);
}

std::vector<SmiRow> NvidiaSmi::query_adjusting(Strings& fields, const Strings& uuids, Strings* lost) const {
  CommandResult result;
  do {
    result = ask("gpu", fields, uuids, lost);
  } while (avoid_unknown_field(fields, result.out));
  if (uuids.empty() && contains(result.out, "No devices were found")) return {};
  std::vector<SmiRow> rows = rows_in(result, fields);
  if (rows.empty() && !trim(result.out).empty()) throw GpuFault("nvidia-smi failed: " + said_by(result));
  if (uuids.empty()) return rows;
  std::vector<SmiRow> chosen;
  for (const std::string& uuid : uuids) {
    const auto row =
        std::find_if(rows.begin(), rows.end(), [&](const SmiRow& r) { return r.text("uuid") == uuid; });
    if (row == rows.end()) throw GpuFault(formatted("nvidia-smi no longer lists {}", uuid));
    chosen.push_back(*row);
  }
  return chosen;
}

std::vector<GpuProcess> NvidiaSmi::processes(const Strings& uuids) const {
  std::vector<GpuProcess> found;
  for (const SmiRow& row :
       rows_in(ask("compute-apps", gpu_process_fields(), uuids, nullptr), gpu_process_fields())) {
    if (uuids.empty() || is_listed(uuids, row.text("gpu_uuid"))) found.push_back(gpu_process_of(row));
  }
  return found;
}

CardList NvidiaSmi::listing() const { return parse_card_listing(run({"-L"}).out); }

std::map<int, CardPlace> NvidiaSmi::topology() const { return parse_topology(run({"topo", "-m"}).out); }

void NvidiaSmi::change(const Strings& uuids, const Strings& arguments, int lock) const {
  const auto for_cards = [&](const Strings& cards) {
    Strings all{"-i", join(cards, ",")};
    append(all, arguments);
    return all;
  };
  const CommandResult result = run_on(uuids, for_cards, nullptr, lock);
  const std::string said = lowercase(result.out);
  if (result.ok() && !contains_any(said, {"not supported", "treating as warning"})) return;
  if (contains(said, "permission"))
    fail(Fault::kFailure, "nvidia-smi {} is refused: {}", join(arguments, " "), why_tuning_is_denied());
  fail(Fault::kFailure, "nvidia-smi {}: {}", join(arguments, " "), said_by(result));
}

Strings NvidiaSmi::loop_command(const std::string& subject, const Strings& fields, const GpuChoice& choice,
                                Seconds interval) const {
  Strings indexes;
  for (const std::string& uuid : choice.uuids()) indexes.push_back(std::to_string(choice.find(uuid)->index));
  Strings arguments = query_arguments(subject, fields, indexes);
  append(arguments, {"-lms", std::to_string(poll_milliseconds(interval))});
  return command(arguments);
}

}  // namespace sweepd
