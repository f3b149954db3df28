// A line from a client, through every way in which a command reads one. Only an input error may come out.

#include "daemon/protocol/wire.hpp"

#include "base/json.hpp"
#include "base/units.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/api/run_secrets.hpp"
#include "daemon/host/messages.hpp"
#include "sweeps/read/fields.hpp"

namespace sweepd {
namespace {

/// A refusal must itself make a sound reply, whatever bytes it quotes.
void answer(const std::function<Json()>& read) {
  try {
    decode_reply(parse_json(encode_result(read())));
  } catch (const Error& error) {
    if (error.fault() != Fault::kInput ||
        !parse_json(encode_error(error.fault(), error.what())).contains("error"))
      std::abort();
  }
}

Json read_fields(const Request& request) {
  answer([&] { return request.as<ReadLogs>(); });
  answer([&] { return request.as<WatchRun>(); });
  answer([&] { return name_problem(request.as<SubmitSweep>().label.value_or("")); });
  answer([&] { return parse_duration(request.as<CollectGarbage>().older_than.value_or("")); });
  answer([&] {
    const auto submission = request.as<SubmitSweep>();
    return Json{submission.ci_info(), secret_values(select_secrets(submission.environment, submission.var))};
  });
  return request.command();
}

}  // namespace
}  // namespace sweepd

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  sweepd::answer([&] { return sweepd::read_fields(sweepd::Request({data, size})); });
  return 0;
}
