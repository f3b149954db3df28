#include "runners/supervisor/sieve.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/json.hpp"
#include "base/units.hpp"
#include "results/extract/text_marks.hpp"

namespace sweepd {
namespace {

constexpr Bytes kSpoolPiece = 64 * kKiB;
constexpr Bytes kKeptAfterMark = 16 * kMiB;
constexpr Bytes kMostPrinted = 128 * kMiB;

template <typename Marks>
std::size_t first_mark(const Lines& lines, const Marks& marks) {
  std::size_t first = std::string::npos;
  for (const char* mark : marks) first = std::min(first, lines.find(mark));
  return first;
}

}  // namespace

void Sieve::Spool::write(std::string_view text) {
  size_ += text.size();
  held_ += text;
  if (held_.size() < kSpoolPiece) return;
  if (!file_) {
    file_ = open_file(spec_.folder / name_, O_RDWR | O_CREAT | O_TRUNC, 0600);
    unlink((spec_.folder / name_).c_str());
  }
  write_all(file_.get(), std::exchange(held_, {}), name_);
}

void Sieve::Spool::deliver() {
  if (size_ == 0) return;
  const ActingAs submitter(spec_.submitter);
  const Path path = spec_.output_folder / name_;
  unlink(path.c_str());
  const Fd target = open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0644);
  if (file_) lseek(file_.get(), 0, SEEK_SET);
  for (std::string piece; file_ && !(piece = read_up_to(file_.get(), kSpoolPiece, name_)).empty();)
    write_all(target.get(), piece, name_);
  write_all(target.get(), held_, name_);
}

Sieve::Sieve(const StepSpec& spec, const Masker& masker)
    : extracted_(spec, kExtractedFile),
      printed_(spec, kPrintedFile),
      extractor_(
          spec.extraction, [this](const Json& record) { extracted_.write(dump_json(record) + "\n"); },
          masker) {
  if (spec.harnesses) harnesses_.emplace(spec);
}

// On a full disk the job goes on, and its task fails afterwards.
void Sieve::take(const Lines& lines) try {
  if (!trouble_.empty()) return;
  extractor_.take(lines);
  keep_text_formats(lines);
  if (harnesses_) harnesses_->take(lines);
} catch (const Error& error) {
  trouble_ = error.what();
}

void Sieve::keep_text_formats(const Lines& lines) {
  const std::string_view text = lines.text();
  const std::size_t mark = first_mark(lines, kTextMarks);
  const std::size_t first = std::min(mark, first_mark(lines, kEarlyTextMarks));
  std::size_t start = 0;
  if (first != std::string::npos) {
    if (left_to_keep_ == 0) start = static_cast<std::size_t>(lines.line_at(first).data() - text.data());
    left_to_keep_ = kKeptAfterMark;
    has_text_format_ |= mark != std::string::npos && has_text_mark(text);
  }
  if (left_to_keep_ == 0 || printed_.size() > kMostPrinted) return;
  printed_.write(text.substr(start));
  left_to_keep_ -= std::min<Bytes>(left_to_keep_, text.size() - start);
}

std::string Sieve::finish() try {
  stream_.finish();
  if (!trouble_.empty()) return trouble_;
  extracted_.deliver();
  if (harnesses_) harnesses_->deliver();
  if (has_text_format_ && printed_.size() > kMostPrinted)
    return formatted("the printed tables of results pass the limit of {}; print less between them",
                     format_size(kMostPrinted));
  if (has_text_format_) printed_.deliver();
  return extractor_.rejection().empty() ? join_some(extractor_.problems(), 2) : extractor_.rejection();
} catch (const Error& error) {
  return error.what();
}

}  // namespace sweepd
