#pragma once

#include "base/fd.hpp"
#include "runners/gpu/backend.hpp"

namespace sweepd {

/// What the driver has held against some cards. The texts are as in "GPU 1 reported Xid 79".
struct CardReports {
  StringMap faults;       ///< The host's, by UUID: the first of each card.
  std::string complaint;  ///< The first that is a program's own doing.
};

/// Follows the kernel's log, from the moment that it is made. No call blocks.
class CardEvents {
 public:
  explicit CardEvents(const HostAccess& host);

  [[nodiscard]] bool is_readable() const { return static_cast<bool>(log_); }
  /// What has come for these cards since the last call.
  CardReports take(const GpuChoice& choice);

 private:
  std::unique_ptr<GpuBackend> backend_;
  Fd log_;
};

}  // namespace sweepd
