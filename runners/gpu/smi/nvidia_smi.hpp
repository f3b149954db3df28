#pragma once

#include <functional>
#include <optional>

#include "base/subprocess.hpp"
#include "runners/gpu/gpu_sample.hpp"
#include "runners/gpu/smi/gpu_report.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

std::optional<Path> find_nvidia_smi(const HostAccess& host);
/// For a host where that finds nothing.
std::string no_gpu_message(const HostAccess& host);

/// Every call blocks, for at most the host's timeout, and throws GpuFault after it.
class NvidiaSmi {
 public:
  explicit NvidiaSmi(HostAccess host) : host_(std::move(host)) {}

  /// A row for each of the cards with these UUIDs; for all that answer, where none is given. The first
  /// field must be "uuid". A field that this driver does not know is asked for by its old name, or left out.
  [[nodiscard]] std::vector<SmiRow> query(Strings fields, const Strings& uuids = {}) const;
  /// The same, leaving in `fields` the names that worked, and in `lost` what it says of other cards.
  std::vector<SmiRow> query_adjusting(Strings& fields, const Strings& uuids, Strings* lost = nullptr) const;
  [[nodiscard]] std::vector<GpuProcess> processes(const Strings& uuids) const;
  [[nodiscard]] CardList listing() const;
  [[nodiscard]] std::map<int, CardPlace> topology() const;
  /// Throws an Error if any card refuses, which nvidia-smi may do with exit status 0. `lock` is its stdin.
  void change(const Strings& uuids, const Strings& arguments, int lock) const;

  /// The command line that prints a query again and again. It names the cards by index.
  [[nodiscard]] Strings loop_command(const std::string& subject, const Strings& fields,
                                     const GpuChoice& choice, Seconds interval) const;
  [[nodiscard]] Variables variables() const;

 private:
  /// Gives the arguments for some cards, which are named by UUID or by index.
  using Arguments = std::function<Strings(const Strings& cards)>;

  [[nodiscard]] Strings command(const Strings& arguments) const;
  [[nodiscard]] CommandResult run(const Strings& arguments, int lock = -1) const;
  CommandResult run_on(const Strings& uuids, const Arguments& arguments, Strings* lost, int lock) const;
  CommandResult ask(const std::string& subject, const Strings& fields, const Strings& uuids,
                    Strings* lost) const;

  HostAccess host_;
};

}  // namespace sweepd
