// A result file through every reader and through extraction. Only an input error may come out, and no bad
// value may be kept.

#include <cmath>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "results/formats/extract_from_files.hpp"
#include "results/formats/result_file.hpp"

namespace {

void extract_from(std::string_view text) {
  using namespace sweepd;
  Readings readings;
  const ExtractRule rule{.regex = R"((?P<benchmark>\w+): (?P<value>\S+) (?P<unit>\w+))", .skip = 1};
  Extractor extractor({"job", {rule}, {"CUDA error"}}, record_reader(readings));
  LineSplitter stream([&](const Lines& lines) { extractor.take(lines); });
  stream.feed(text.substr(0, text.size() / 2));
  stream.feed(text.substr(text.size() / 2));
  stream.finish();
  std::ignore = extractor.problems();
  const Fd file = memory_file(text);
  extract_from_files({.path = "/*/*", .file = "r"}, {"job"}, "/proc/self/fd",
                     {formatted("/proc/self/fd/{}", file.get())}, record_reader(readings));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace sweepd;
  for (const char* name : {"r.json", "r.csv", "r.log"}) {
    try {
      if (name == std::string_view("r.log")) extract_from({data, size});
      ResultFile file = parse_result_file(name, std::string(data, size));
      file.readings.add_pass_rates();
      for (const Measurement& kept : file.readings.measurements) {
        if (!std::isfinite(kept.value) || (kept.unit == "s" && kept.value < 0)) std::abort();
      }
    } catch (const Error& error) {
      if (error.fault() != Fault::kInput) throw;
    }
  }
  return 0;
}
