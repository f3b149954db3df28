#pragma once

#include "base/process_handle.hpp"

namespace sweepd {

/// A program that prints lines until this object is destroyed.
///
/// It is our sibling, not our child, so that it never counts among the job's processes. It prints to a
/// terminal where there is one, which keeps it from buffering and ends it if we die.
class QueryLoop {
 public:
  QueryLoop(const Strings& argv, const Variables& variables, std::uint64_t mark);
  QueryLoop(const QueryLoop&) = delete;
  QueryLoop& operator=(const QueryLoop&) = delete;
  ~QueryLoop();

  /// To poll; negative once it has ended.
  [[nodiscard]] int fd() const { return output_.get(); }
  /// The whole lines that have come since the last call. Never blocks.
  Strings take_lines();

 private:
  pid_t pid_ = -1;
  ProcessHandle process_;
  Fd output_;
  std::string partial_;
};

}  // namespace sweepd
