#pragma once

// One JSON object per line, each way. docs/protocol.md describes the commands.

#include "base/error.hpp"
#include "base/types.hpp"

namespace sweepd {

constexpr int kProtocolVersion = 1;
constexpr Bytes kMaxRequestSize = kMiB;
constexpr const char* kSystemSocket = "/run/sweepd/sweepd.sock";

/// A request, read field by field. Anything malformed is thrown as an input error that names the field.
class Request {
 public:
  explicit Request(std::string_view line);

  [[nodiscard]] std::string command() const { return text("command"); }
  [[nodiscard]] bool has(const char* key) const;
  // An absent or null field gives the empty value, or the fallback.
  [[nodiscard]] std::string text(const char* key) const;
  [[nodiscard]] Strings texts(const char* key) const;
  [[nodiscard]] StringMap text_map(const char* key) const;
  [[nodiscard]] std::int64_t integer(const char* key, std::int64_t fallback = 0) const;
  [[nodiscard]] bool flag(const char* key) const;
  /// Text, or a whole number as its digits.
  [[nodiscard]] std::string name_or_number(const char* key) const;

 private:
  std::shared_ptr<const Json> fields_;
};

std::string encode_request(const std::string& command, Json fields);
std::string encode_result(Json result);
std::string encode_error(Fault fault, const std::string& message);

/// The result in a reply; throws the error in it instead.
Json decode_reply(Json reply);

}  // namespace sweepd
