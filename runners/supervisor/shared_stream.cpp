#include "runners/supervisor/shared_stream.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

class SharedStream : public GpuStream {
 public:
  SharedStream(const GpuBackend& backend, const WatchSpec& spec, std::uint64_t mark)
      : backend_(backend),
        spec_(spec),
        mark_(mark),
        lock_(open_file(spec.feed.string() + ".lock", O_RDWR | O_CREAT, 0600)),
        feed_(open_feed()) {
    lseek(feed_.get(), 0, SEEK_END);
    const auto pause = static_cast<std::int64_t>(std::min(spec.interval.count() / 4, 0.9) * 1e9);
    const itimerspec often{{0, pause}, {0, pause}};
    timerfd_settime(timer_.get(), 0, &often, nullptr);
    try_to_lead();
  }

  [[nodiscard]] std::array<int, 2> fds() const override {
    return own_ ? own_->fds() : std::array{timer_.get(), -1};
  }

  News take() override {
    if (!own_) return follow();
    News news = own_->take();
    if (!lock_ || (news.end.empty() && pass_on(news))) return news;
    lock_ = {};
    news.end.clear();
    watch(spec_.gpus, news);
    return news;
  }

 private:
  [[nodiscard]] Fd open_feed() const { return try_open_file(spec_.feed, O_RDWR | O_APPEND | O_CREAT, 0600); }

  void watch(const GpuChoice& gpus, News& news) try {
    own_ = backend_.watch(gpus, spec_.interval, mark_);
  } catch (const Error& error) {
    news.end = error.what();
  }

  News try_to_lead(News news = {}) {
    if (lock_ && flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) watch(spec_.all_gpus, news);
    return news;
  }

  /// A long feed is replaced, which the readers notice once they have read it all.
  bool pass_on(const News& news) {
    if (lseek(feed_.get(), 0, SEEK_END) > static_cast<off_t>(kMiB) && unlink(spec_.feed.c_str()) == 0)
      feed_ = open_feed();
    return (news.readings.empty() && news.processes.empty()) ||
           try_write_all(feed_.get(), dump_json(Json::array({news.readings, news.processes})) + "\n");
  }

  News follow() {
    std::uint64_t ticks = 0;
    std::ignore = read(timer_.get(), &ticks, sizeof ticks);
    struct stat status {};
    const bool is_replaced = fstat(feed_.get(), &status) != 0 || status.st_nlink == 0;
    std::array<char, 16 * kKiB> buffer;
    for (ssize_t count = 0; (count = read(feed_.get(), buffer.data(), buffer.size())) > 0;)
      unread_.append(buffer.data(), static_cast<std::size_t>(count));
    if (is_replaced) feed_ = open_feed();
    const std::size_t whole = unread_.rfind('\n') + 1;
    News news;
    for (const std::string& line : split(std::string_view(unread_).substr(0, whole), '\n')) {
      // The first may be the end of a line, and a full disk may have cut one short.
      const Json parts = Json::parse(line, nullptr, false);
      if (!parts.is_array() || parts.size() != 2) continue;
      append(news.readings, parts[0].get<std::vector<GpuReading>>());
      append(news.processes, parts[1].get<std::vector<GpuProcess>>());
    }
    unread_.erase(0, whole);
    return try_to_lead(std::move(news));
  }

  const GpuBackend& backend_;
  const WatchSpec& spec_;
  std::uint64_t mark_;
  Fd lock_;  ///< Closed once it has given up sharing.
  Fd feed_;
  Fd timer_{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
  std::string unread_;
  std::unique_ptr<GpuStream> own_;
};

}  // namespace

std::unique_ptr<GpuStream> share_stream(const GpuBackend& backend, const WatchSpec& spec,
                                        std::uint64_t mark) {
  return std::make_unique<SharedStream>(backend, spec, mark);
}

Fd await_turn_to_look(const WatchSpec& spec) {
  constexpr Seconds kLongestWait{0.4};
  return spec.feed.empty() ? Fd() : lock_within(spec.feed.string() + ".turn", kLongestWait);
}

}  // namespace sweepd
