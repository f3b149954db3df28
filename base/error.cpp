#include "base/error.hpp"

#include <cerrno>
#include <system_error>

namespace sweepd {
namespace {

Fault fault_of_errno(int number) {
  return number == ENOSPC || number == EDQUOT ? Fault::kNoSpace : Fault::kFailure;
}

}  // namespace

std::string describe(const Location& where) {
  return where.line > 0 ? formatted("{}:{}", where.file, where.line) : where.file;
}

std::string errno_text(int number) { return std::generic_category().message(number); }

void fail_errno(std::string_view action, const std::string& subject) {
  const int number = errno;
  fail(fault_of_errno(number), "cannot {} {}: {}", action, subject, errno_text(number));
}

Fault fault_of(const std::exception& error) {
  if (const auto* ours = dynamic_cast<const Error*>(&error)) return ours->fault();
  if (const auto* system = dynamic_cast<const std::system_error*>(&error)) {
    return fault_of_errno(system->code().value());
  }
  return Fault::kFailure;
}

}  // namespace sweepd
