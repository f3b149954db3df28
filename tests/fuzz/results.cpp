// A result file through every reader. Only an input error may come out, and no bad value may be kept.

#include <cmath>

#include "base/error.hpp"
#include "results/formats/result_file.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace sweepd;
  for (const char* name : {"r.json", "r.csv"}) {
    try {
      ResultFile file = parse_result_file(name, std::string(data, size));
      file.readings.add_pass_rates();
      for (const Measurement& kept : file.readings.measurements) {
        if (!std::isfinite(kept.value) || (kept.unit == "s" && kept.value <= 0)) std::abort();
      }
    } catch (const Error& error) {
      if (error.fault() != Fault::kInput) throw;
    }
  }
  return 0;
}
