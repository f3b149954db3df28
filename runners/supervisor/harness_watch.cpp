#include "runners/supervisor/harness_watch.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/identity.hpp"
#include "base/units.hpp"
#include "sweeps/spec/harnesses.hpp"

namespace sweepd {
namespace {

constexpr Bytes kMostResults = 128 * kMiB;

}  // namespace

HarnessWatch::HarnessWatch(const StepSpec& spec)
    : spec_(spec), name_(spec.temp_folder / kGoogleBenchmarkPipe) {
  const ActingAs submitter(spec.submitter);
  unlink(name_.c_str());  // A warm-up has written a plain file there.
  if (mkfifo(name_.c_str(), 0600) != 0) fail_errno("create", name_);
  // For writing too, so that it does not end with the first program.
  pipe_ = open_file(name_, O_RDWR | O_NONBLOCK);
}

HarnessWatch::~HarnessWatch() {
  const ActingAs submitter(spec_.submitter);
  unlink(name_.c_str());
}

bool HarnessWatch::serve() {
  std::array<char, 64 * kKiB> buffer;
  const ssize_t count = read(pipe_.get(), buffer.data(), buffer.size());
  if (count > 0 && results_.size() <= kMostResults)
    results_.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

void HarnessWatch::take(const Lines& lines) {
  for (const HarnessMark& mark : harness_marks()) {
    if (problem_ == nullptr && lines.find(mark.text) != std::string::npos) problem_ = mark.problem;
  }
}

void HarnessWatch::deliver() {
  // Bounded, because a leftover may keep the pipe full.
  for (int reads = 0; reads < 32 && serve();) ++reads;
  if (results_.size() > kMostResults)
    fail(Fault::kInput, "Google Benchmark's results pass the limit of {}; run fewer",
         format_size(kMostResults));

  const ActingAs submitter(spec_.submitter);
  constexpr std::string_view kEndOfProgram = "\n}\n";
  std::string_view rest = results_;
  for (int program = 1; !rest.empty(); ++program) {
    const std::size_t end = rest.find(kEndOfProgram);
    const std::string_view own =
        end == std::string_view::npos ? rest : rest.substr(0, end + kEndOfProgram.size());
    if (own.find(R"("context": {)") != own.rfind(R"("context": {)"))
      fail(Fault::kInput,
           "Google Benchmark's programs ran at the same time, or one crashed; run them one after another");
    write_file(spec_.output_folder / google_benchmark_file(program), own);
    rest.remove_prefix(own.size());
  }
  // One that the harness's adapter wrote knows more.
  const Path file = spec_.output_folder / kHarnessProblemFile;
  if (problem_ != nullptr && !is_present(file)) write_file(file, problem_);
}

}  // namespace sweepd
