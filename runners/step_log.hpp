#pragma once

// A step's log is its head, `log`, and the latest two pieces of the rest, `log.<offset>`.
// Together they stay within the limit, and they can be read while they grow.

#include <functional>

#include "base/fd.hpp"

namespace sweepd {

constexpr const char* kStepLogFile = "log";

class LogWriter {
 public:
  LogWriter(Path folder, Bytes limit);
  /// Never fails: on a full disk the job matters more than its log.
  void write(std::string_view data);
  /// Puts what it has written on disk.
  void flush() const;

 private:
  void start_piece();

  Path folder_;
  Bytes piece_size_;
  Fd file_;
  Bytes offset_ = 0;
  Bytes room_;
  std::vector<Path> pieces_;
};

struct LogChunk {
  std::string data;  ///< Empty at the end. A line in it stands for whatever was dropped.
  Bytes next_offset = 0;
};
LogChunk read_log(const Path& folder, Bytes offset, Bytes most);
/// Gives what a log holds beyond `offset`, a little at a time, with the start of the piece that it is in.
void for_each_log_part(const Path& folder, Bytes offset,
                       const std::function<void(Bytes, const std::string&)>& visit);
/// Adds such a part to a copy of the log.
void append_log_part(const Path& folder, Bytes piece, std::string_view data);
/// About that many bytes, from the start of a line.
std::string log_tail(const Path& folder, Bytes most);

/// How much the step has written, with what was dropped.
Bytes log_length(const Path& folder);

}  // namespace sweepd
