// The files that runs travel in: a line that names the format and its version, and then gzipped JSON lines,
// each a part.
#pragma once

#include <functional>
#include <memory>

#include "base/fd.hpp"
#include "db/store.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's.

namespace sweepd {

/// Raise it for any change that this release's reader would misread or refuse.
constexpr int kTravelFormat = 1;

class PartsWriter {
 public:
  explicit PartsWriter(std::string_view format);

  void add(const char* kind, const Json& content);
  [[nodiscard]] RunSender::Sink sink();
  /// A file in memory, at its start.
  Fd finish();

 private:
  Fd file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
};

/// Gives each part as its line. Throws an input error, which names `origin`, for another format, a newer
/// version or any damage.
void read_parts(const Fd& file, std::string_view format, const std::string& origin,
                const std::function<void(std::string_view line)>& take);

/// `run` has the state that it is to travel with.
Fd pack_bundle(Store& store, const RunRow& run);
/// For a worker: checks all of it, and then sends its parts to the daemon.
void send_bundle(const Fd& file, const std::string& origin);

}  // namespace sweepd
