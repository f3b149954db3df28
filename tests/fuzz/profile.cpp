// A profile against itself and against another. Only an input error may come out, and nothing differs
// from itself.

#include "base/error.hpp"
#include "base/fd.hpp"
#include "results/profiles/explain.hpp"
#include "results/profiles/explanation_text.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace sweepd;
  const std::string_view text(data, size);
  const auto path_of = [](const Fd& file) { return Path(formatted("/proc/self/fd/{}", file.get())); };
  // What follows a form feed is the other side.
  const std::size_t split = text.starts_with("SQLite") ? size : std::min(text.find('\f'), size);
  const Fd before = memory_file(text.substr(0, split));
  const Fd after = memory_file(text.substr(std::min(split + 1, size)));
  try {
    if (!explain_profiles({path_of(before)}, {path_of(before)}).causes.empty()) std::abort();
    std::ignore = explanation_text(explain_profiles({path_of(before)}, {path_of(after)}));
  } catch (const Error& error) {
    if (error.fault() != Fault::kInput) throw;
  }
  return 0;
}
