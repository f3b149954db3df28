// A line from a client, through every way in which a command reads one. Only an input error may come out.

#include "daemon/protocol.hpp"

#include "base/json.hpp"
#include "base/units.hpp"
#include "daemon/run_secrets.hpp"
#include "sweeps/fields.hpp"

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
  answer([&] { return request.name_or_number("run"); });
  answer([&] { return request.integer("after"); });
  answer([&] { return request.flag("follow"); });
  answer([&] { return name_problem(request.text("label")); });
  answer([&] { return parse_duration(request.text("older_than")); });
  answer(
      [&] { return secret_values(select_secrets(request.text_map("environment"), request.texts("var"))); });
  return request.command();
}

}  // namespace
}  // namespace sweepd

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  sweepd::answer([&] { return sweepd::read_fields(sweepd::Request({data, size})); });
  return 0;
}
