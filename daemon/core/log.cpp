#include "daemon/core/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/format.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// Whether stderr is the journal, which adds the time itself and reads a priority off each line.
bool logs_to_journal() {
  static const bool is_journal = [] {
    struct stat status {};
    return fstat(STDERR_FILENO, &status) == 0 &&
           value_or(own_variables(), "JOURNAL_STREAM") == formatted("{}:{}", status.st_dev, status.st_ino);
  }();
  return is_journal;
}

void log_line(spdlog::level::level_enum level, const char* priority, const std::string& message) {
  spdlog::default_logger_raw()->log(
      level, spdlog::string_view_t((logs_to_journal() ? priority : "") + one_line(message, 2000)));
}

}  // namespace

void start_logging() {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("sweepd", std::make_shared<spdlog::sinks::stderr_sink_st>()));
  spdlog::set_pattern(logs_to_journal() ? "%v" : "%Y-%m-%dT%H:%M:%S.%e %l %v");
}

void log_info(const std::string& message) { log_line(spdlog::level::info, "<6>", message); }
void log_warning(const std::string& message) { log_line(spdlog::level::warn, "<4>", message); }
void log_error(const std::string& message) { log_line(spdlog::level::err, "<3>", message); }

}  // namespace sweepd
