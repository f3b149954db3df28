#pragma once

// One JSON object per line, each way. docs/protocol.md describes the commands.

#include <memory>
#include <optional>

#include "base/error.hpp"
#include "daemon/protocol/message.hpp"
#include "sweeps/spec/ci.hpp"

namespace sweepd {

constexpr int kProtocolVersion = 1;
constexpr Bytes kMaxRequestSize = kMiB;
constexpr const char* kSystemSocket = "/run/sweepd/sweepd.sock";

/// A run's id, or "last". On the wire it is text or a number.
struct RunName {
  std::string text;
};
void to_json(Json& json, const RunName& value);
inline RunName run_name(std::int64_t id) { return {std::to_string(id)}; }

/// Makes a private daemon read its client's host file again. The client fills it in.
struct WithHostFile {
  Omitted<std::string> host_file;
  SWEEPD_FIELDS(host_file);
};

/// What a request takes from the process that sends it. The client fills it in.
struct FromSubmitter : WithHostFile {
  Variables environment;
  std::string directory;
  std::optional<std::int64_t> umask;
  Text request_id;
  Text ci;  ///< A CiInfo, as JSON.
  SWEEPD_FIELDS_AFTER(WithHostFile, environment, directory, umask, request_id, ci);

  [[nodiscard]] CiInfo ci_info() const;
};

/// A line from a client. Anything malformed is thrown as an input error that names the field.
class Request {
 public:
  explicit Request(std::string_view line);

  [[nodiscard]] const std::string& command() const { return command_; }
  template <Message T>
  [[nodiscard]] T as() const {
    T message;
    T::fields(message, [this](const char* key, auto& field) { this->take(key, field); });
    return message;
  }

 private:
  template <typename T>
  void take(const char* key, T& field) const {
    if (const Json& value = member(*fields_, key); !value.is_null()) read(key, value, field);
  }
  template <typename T>
  static void read(const char* key, const Json& value, std::optional<T>& field) {
    read(key, value, field.emplace());
  }
  template <Message T>
  static void read(const char* key, const Json& value, T& message) {
    require_object(key, value);
    T::fields(message, [&value](const char* name, auto& field) {
      if (const Json& part = member(value, name); !part.is_null()) read(name, part, field);
    });
  }
  static void require_object(const char* key, const Json& value);
  static void read(const char* key, const Json& value, std::string& field);
  static void read(const char* key, const Json& value, Strings& field);
  static void read(const char* key, const Json& value, StringMap& field);
  static void read(const char* key, const Json& value, std::int64_t& field);
  static void read(const char* key, const Json& value, bool& field);
  static void read(const char* key, const Json& value, RunName& field);

  std::shared_ptr<const Json> fields_;
  std::string command_;
};

std::string encode_request(const std::string& command, Json fields);
std::string encode_result(Json result);
/// A result as JSON text. One of millions of numbers takes too long to parse at each hop.
struct Verbatim {
  std::string json;
};
std::string encode_verbatim(const Verbatim& result);
/// Nothing unless the line is such a result.
std::optional<Verbatim> decode_verbatim(std::string_view line);
/// As encode_result(), but left open after the last item of its member `list`, which has at least one.
std::string encode_result_start(Json result, const char* list);
/// What follows that. No items end the reply.
std::string encode_more_items(const Json& items);
std::string encode_error(Fault fault, const std::string& message);

/// The result in a reply; throws the error in it instead.
Json decode_reply(Json reply);
/// The same from its line, and as JSON text.
std::string result_text_in(std::string_view line);

}  // namespace sweepd
