#pragma once

#include <optional>
#include "base/fd.hpp"
#include "results/extract/extractor.hpp"
#include "runners/step.hpp"
#include "runners/supervisor/harness_watch.hpp"

namespace sweepd {

/// Takes results out of all that a job prints, of which its log may keep only a part.
class Sieve {
 public:
  /// `masker` is for the lines that its complaints quote.
  Sieve(const StepSpec& spec, const Masker& masker);

  void feed(std::string_view piece) { stream_.feed(piece); }
  /// When that can be read, call serve(). -1 if there is none.
  [[nodiscard]] int fd() const { return harnesses_ ? harnesses_->fd() : -1; }
  void serve() {
    if (harnesses_) harnesses_->serve();
  }
  /// Puts what it found into the output folder. Returns what makes the output bad, if anything does.
  std::string finish();

 private:
  /// A file of the output folder, which is kept elsewhere until the job can no longer disturb it.
  class Spool {
   public:
    Spool(const StepSpec& spec, const char* name) : spec_(spec), name_(name) {}
    void write(std::string_view text);
    void deliver();
    [[nodiscard]] Bytes size() const { return size_; }

   private:
    const StepSpec& spec_;
    const char* name_;
    std::string held_;
    Fd file_;
    Bytes size_ = 0;
  };

  void take(const Lines& lines);
  void keep_text_formats(const Lines& lines);

  Spool extracted_;
  Spool printed_;
  Extractor extractor_;
  LineSplitter stream_{[this](const Lines& lines) { take(lines); }};
  std::optional<HarnessWatch> harnesses_;
  Bytes left_to_keep_ = 0;
  bool has_text_format_ = false;
  std::string trouble_;
};

}  // namespace sweepd
