#include "daemon/protocol/hold.hpp"

namespace sweepd {

std::string sentence_of(const Hold& hold) {
  constexpr std::array kOpenings{"paused: ",
                                 "low disk space: ",
                                 "waiting for the host lock: ",
                                 "waiting for a foreign process to leave the GPU: ",
                                 "waiting for the GPU to be idle: ",
                                 "host fault: ",
                                 "the host lock is unusable: ",
                                 "waiting for "};
  static_assert(kOpenings.size() == names_of(HoldKind()).size());
  return kOpenings.at(static_cast<std::size_t>(hold.kind)) + hold.detail;
}

Text sentence_of(const std::optional<Hold>& hold) { return hold ? sentence_of(*hold) : Text(); }

}  // namespace sweepd
