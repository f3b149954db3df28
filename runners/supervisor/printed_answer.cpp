#include "runners/supervisor/printed_answer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <climits>

#include "base/error.hpp"
#include "sweeps/spec/answer_rules.hpp"

namespace sweepd {

void prepare_for_job(const Pipe& pipe, const Identity& submitter) {
  set_nonblocking(pipe.read.get());
  // Or the job could not open /dev/stdout.
  if (geteuid() == 0 && fchown(pipe.write.get(), submitter.uid, submitter.gid) != 0)
    fail_errno("hand over", "the log");
}

PrintedAnswer::PrintedAnswer(const StepSpec& spec) : spec_(spec) {
  prepare_for_job(pipe_, spec.submitter);
  fcntl(fd(), F_SETPIPE_SZ, kMiB);
}

std::optional<std::string> PrintedAnswer::read() {
  std::array<char, 64 * kKiB> buffer;
  const ssize_t count = ::read(fd(), buffer.data(), buffer.size());
  if (count <= 0) return std::nullopt;
  const std::string_view piece(buffer.data(), static_cast<std::size_t>(count));
  text_ += piece.substr(0, spec_.printed_limit - text_.size());
  std::string news = release().append(piece);
  const std::size_t whole = news.rfind('\n') + 1;
  if (count >= PIPE_BUF && news.size() - whole < kMiB) held_ = news.substr(whole);
  news.resize(news.size() - held_.size());
  return news;
}

void PrintedAnswer::deliver() const {
  const ActingAs submitter(spec_.submitter);
  const Path path = spec_.answers_folder / kPrintedAnswerFile;
  unlink(path.c_str());
  write_all(open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0600).get(), text_, path);
}

}  // namespace sweepd
