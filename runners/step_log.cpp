#include "runners/step_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr int kLogFlags = O_WRONLY | O_CREAT | O_APPEND;

std::map<Bytes, Path> pieces_by_offset(const Path& folder) {
  std::map<Bytes, Path> pieces{{0, folder / kStepLogFile}};
  const std::string prefix = std::string(kStepLogFile) + ".";
  for (const std::string& name : list_folder(folder)) {
    const auto start = name.starts_with(prefix) ? parse_integer(name.substr(prefix.size())) : std::nullopt;
    if (start) pieces.emplace(*start, folder / name);
  }
  return pieces;
}

}  // namespace

LogWriter::LogWriter(Path folder, Bytes limit)
    : folder_(std::move(folder)),
      piece_size_(std::max<Bytes>(limit / 4, 1)),
      file_(try_open_file(folder_ / kStepLogFile, kLogFlags, 0600)),
      room_(limit / 2) {}

void LogWriter::write(std::string_view data) {
  while (!data.empty()) {
    if (room_ == 0) start_piece();
    const std::string_view part = data.substr(0, room_);
    try_write_all(file_.get(), part);
    data.remove_prefix(part.size());
    offset_ += part.size();
    room_ -= part.size();
  }
}

void LogWriter::flush() const {
  if (offset_ == 0) return;
  fsync(try_open_file(folder_ / kStepLogFile, O_RDONLY).get());
  for (const Path& piece : pieces_) fsync(try_open_file(piece, O_RDONLY).get());
}

void LogWriter::start_piece() {
  if (pieces_.size() == 2) {
    unlink(pieces_.front().c_str());
    pieces_.erase(pieces_.begin());
  }
  pieces_.push_back(folder_ / formatted("{}.{}", kStepLogFile, offset_));
  file_ = try_open_file(pieces_.back(), kLogFlags, 0600);
  room_ = piece_size_;
}

void for_each_log_part(const Path& folder, Bytes offset,
                       const std::function<void(Bytes, const std::string&)>& visit) {
  for (const auto& [start, path] : pieces_by_offset(folder)) {
    const Fd file = try_open_file(path, O_RDONLY);
    if (!file || lseek(file.get(), static_cast<off_t>(std::max(start, offset) - start), SEEK_SET) < 0)
      continue;
    for (std::string data; !(data = read_up_to(file.get(), 256 * kKiB, path)).empty();) visit(start, data);
  }
}

void append_log_part(const Path& folder, Bytes piece, std::string_view data) {
  make_directories(folder, 0700);
  const Path path = folder / (piece == 0 ? kStepLogFile : formatted("{}.{}", kStepLogFile, piece));
  try_write_all(try_open_file(path, kLogFlags, 0600).get(), data);
  const std::map<Bytes, Path> pieces = pieces_by_offset(folder);
  if (pieces.size() > 3) unlink(std::next(pieces.begin())->second.c_str());
}

Bytes log_length(const Path& folder) {
  const auto [start, path] = *pieces_by_offset(folder).rbegin();
  const auto status = status_of(path);
  return start + (status ? static_cast<Bytes>(status->st_size) : 0);
}

LogChunk read_log(const Path& folder, Bytes offset, Bytes most) {
  for (const auto& [start, path] : pieces_by_offset(folder)) {
    const Fd file = try_open_file(path, O_RDONLY);
    const Bytes from = std::max(start, offset);
    if (!file || lseek(file.get(), static_cast<off_t>(from - start), SEEK_SET) < 0) continue;
    const std::string data = read_up_to(file.get(), most, path);
    if (data.empty()) continue;
    const std::string gap =
        from > offset ? formatted("\n[sweepd: {} bytes left out; see limits.log]\n", from - offset) : "";
    return {gap + data, from + data.size()};
  }
  return {"", offset};
}

std::string log_tail(const Path& folder, Bytes most) {
  const Bytes length = log_length(folder);
  const std::string tail = read_log(folder, length - std::min(length, most), most).data;
  return length > most ? tail.substr(tail.substr(0, most / 2).find('\n') + 1) : tail;
}

}  // namespace sweepd
