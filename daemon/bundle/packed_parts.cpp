#include "daemon/bundle/packed_parts.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/bundle/messages.hpp"

namespace sweepd {
namespace {

constexpr Bytes kLongestPart = 100 * kMiB;
constexpr Bytes kLargestUnpacked = 8 * kGiB;

/// From the file's position on.
gzFile open_stream(const Fd& file, const char* mode) {
  gzFile stream = gzdopen(fcntl(file.get(), F_DUPFD_CLOEXEC, 0), mode);
  if (stream == nullptr) fail_errno("open", "a compressed stream");
  return stream;
}

void pass_first_line(const Fd& file, std::string_view format, const std::string& origin) {
  lseek(file.get(), 0, SEEK_SET);
  const std::string start = read_up_to(file.get(), 64, origin);
  const std::size_t end = start.find('\n');
  const Strings words = split(start.substr(0, end), ' ');
  const auto version = words.size() == 2 && words[0] == format ? parse_integer(words[1]) : std::nullopt;
  if (!version || end == std::string::npos)
    reject({origin}, "is damaged: it does not start as a {} does", format);
  if (*version > kTravelFormat)
    reject({origin}, "has format {}, from a newer sweepd; this one reads up to {}. Upgrade sweepd", *version,
           kTravelFormat);
  lseek(file.get(), static_cast<off_t>(end + 1), SEEK_SET);
}

Fd file_that_starts(std::string_view format) {
  Fd file = memory_file(formatted("{} {}\n", format, kTravelFormat));
  lseek(file.get(), 0, SEEK_END);
  return file;
}

}  // namespace

PartsWriter::PartsWriter(std::string_view format)
    : file_(file_that_starts(format)), stream_(open_stream(file_, "wb3"), gzclose) {}

void PartsWriter::add(const char* kind, const Json& content) {
  const std::string line = formatted("[\"{}\",{}]\n", kind, dump_json(content));
  if (line.size() > kLongestPart)
    fail(Fault::kFailure, "a part of the run is larger than the limit of {}", format_size(kLongestPart));
  if (gzwrite(stream_.get(), line.data(), static_cast<unsigned>(line.size())) <= 0)
    fail_errno("pack", "the run");
}

RunSender::Sink PartsWriter::sink() {
  return [this](const char* kind, const Json& content) { add(kind, content); };
}

Fd PartsWriter::finish() {
  if (gzclose(stream_.release()) != Z_OK) fail_errno("pack", "the run");
  lseek(file_.get(), 0, SEEK_SET);
  return std::move(file_);
}

void read_parts(const Fd& file, std::string_view format, const std::string& origin,
                const std::function<void(std::string_view)>& take) {
  pass_first_line(file, format, origin);
  const std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream(open_stream(file, "rb"), gzclose);
  std::vector<char> buffer(256 * kKiB);
  std::string line;
  Bytes total = 0;
  for (int count = 0;
       (count = gzread(stream.get(), buffer.data(), static_cast<unsigned>(buffer.size()))) > 0;) {
    std::string_view piece(buffer.data(), static_cast<std::size_t>(count));
    total += piece.size();
    for (std::size_t end = 0; (end = piece.find('\n')) != std::string_view::npos;
         piece.remove_prefix(end + 1)) {
      take(line.append(piece.substr(0, end)));
      line.clear();
    }
    if (line.append(piece).size() > kLongestPart || total > kLargestUnpacked)
      reject({origin}, "is past the limit of {}, or of {} for a part", format_size(kLargestUnpacked),
             format_size(kLongestPart));
  }
  int code = Z_OK;
  gzerror(stream.get(), &code);
  if (code != Z_OK || total == 0 || !line.empty() || gzdirect(stream.get()) != 0)
    reject({origin}, "is damaged or cut off");
}

Fd pack_bundle(Store& store, const RunRow& run) {
  PartsWriter writer(kBundleWord);
  store.sender(writer.sink()).send(run, true);
  return writer.finish();
}

void send_bundle(const Fd& file, const std::string& origin) {
  read_parts(file, kBundleWord, origin, [](std::string_view /*line*/) {});
  read_parts(file, kBundleWord, origin,
             [](std::string_view line) { send_to_daemon(encode_part_text(line)); });
}

}  // namespace sweepd
