#include "results/profiles/profile.hpp"

#include <algorithm>
#include "base/error.hpp"
#include "base/text.hpp"
#include "results/profiles/accounting.hpp"
#include "results/profiles/folded.hpp"
#include "results/profiles/kineto.hpp"
#include "results/profiles/nsight.hpp"

namespace sweepd {
namespace {

void refuse_known_strangers(const Path& file, std::string_view start) {
  if (file.extension() == ".nsys-rep" || file.extension() == ".qdrep") {
    fail(Fault::kInput, "it is Nsight's own format; convert it with `nsys export --type sqlite`");
  }
  if (start.starts_with("PERFILE"))
    fail(Fault::kInput,
         "it is perf's own format; fold its stacks first, as with `perf script report stackcollapse`");
  if (start.starts_with("\xfd"
                        "7zXZ") ||
      start.starts_with("PK\x03") || start.starts_with("\x28\xb5\x2f\xfd")) {
    fail(Fault::kInput, "it is compressed, and only gzip is read; unpack it first");
  }
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    fail(Fault::kInput, "it is in UTF-16, which no profiler writes; give the file as it was recorded");
  }
}

Profile read_by_content(const Path& file, Steps steps) {
  ByteWindow window(file);
  refuse_known_strangers(file, window.ahead());
  if (window.ahead().starts_with("SQLite format 3")) {
    if (window.is_compressed()) fail(Fault::kInput, "SQLite cannot read a gzipped file; unpack it first");
    return account_for(read_nsight(file), ProfileFormat::kNsight, steps);
  }
  if (window.ahead().starts_with("\xef\xbb\xbf")) window.skip(3);
  const auto text = trim(window.ahead());
  if (text.empty())
    fail(Fault::kInput, "it is empty; the profiler may have been stopped before it wrote anything");
  if (text.starts_with('{')) {
    window.skip(window.ahead().find('{'));
    return account_for(read_kineto(window), ProfileFormat::kKineto, steps);
  }
  if (text.starts_with('[') && trim(text.substr(1)).starts_with('{')) {
    fail(Fault::kInput,
         "it is a bare JSON list, as from the older torch.autograd.profiler; record with torch.profiler");
  }
  return read_folded(window, file.filename().string());
}

}  // namespace

bool looks_like_profile(const Path& file) try {
  ByteWindow window(file);
  const auto text = window.ahead();
  if (text.starts_with("SQLite format 3")) return contains(text, "StringIds");
  if (trim(text).starts_with('{')) return contains(text, "\"traceEvents\"");
  const auto lines = split(text.substr(0, text.find('\n', 64 * kKiB)), '\n');
  return is_one_of(file.extension().string(), {".folded", ".collapsed"}) ||
         (contains(text, ";") && std::ranges::all_of(lines, is_folded_line));
} catch (const Error&) {
  return file.extension() == ".gz" &&
         contains(file.filename().string(), ".json");  // So that its fault is told.
}

Profile read_profile(const Path& file, Steps steps) {
  try {
    auto profile = read_by_content(file, steps);
    profile.figures.file = file.string();
    return profile;
  } catch (const Error& error) {
    fail(error.fault(), "{}: {}", one_line(file.string()), error.what());
  }
}

}  // namespace sweepd
