#pragma once

#include "base/fd.hpp"
#include "results/extract/lines.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// For a job with `harnesses`: collects what Google Benchmark writes, and notes a harness by what it prints.
/// Each program would overwrite a file, so they all write into one pipe.
class HarnessWatch {
 public:
  explicit HarnessWatch(const StepSpec& spec);
  HarnessWatch(const HarnessWatch&) = delete;
  HarnessWatch& operator=(const HarnessWatch&) = delete;
  ~HarnessWatch();

  [[nodiscard]] int fd() const { return pipe_.get(); }
  /// False if the pipe was empty.
  bool serve();
  void take(const Lines& lines);
  /// Puts what it has into the output folder.
  void deliver();

 private:
  const StepSpec& spec_;
  Path name_;
  Fd pipe_;
  std::string results_;
  const char* problem_ = nullptr;
};

}  // namespace sweepd
