#pragma once

#include "base/fd.hpp"
#include "runners/step.hpp"

namespace sweepd {

/// A job's standard output, on a pipe of its own, so that warnings and progress bars are no part of it.
class PrintedAnswer {
 public:
  explicit PrintedAnswer(const StepSpec& spec);

  [[nodiscard]] const Fd& writing_end() const { return pipe_.write; }
  [[nodiscard]] int fd() const { return pipe_.read.get(); }
  /// What is new, for the log. Nothing if the pipe was empty. A large write is handed on in whole lines, so
  /// that the job's other stream cannot come into the middle of one.
  std::optional<std::string> read();
  /// Returns what read() has held back.
  std::string release() { return std::exchange(held_, {}); }
  /// Puts it into the folder of answers.
  void deliver() const;

 private:
  const StepSpec& spec_;
  Pipe pipe_ = make_pipe();
  std::string text_;
  std::string held_;
};

/// A pipe for a job to write to, whose other end never blocks.
void prepare_for_job(const Pipe& pipe, const Identity& submitter);

}  // namespace sweepd
