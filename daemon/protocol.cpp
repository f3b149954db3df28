#include "daemon/protocol.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace sweepd {
namespace {

[[noreturn]] void reject_field(const char* key, std::string_view wanted) {
  fail(Fault::kInput, "bad request: \"{}\" must be {}", key, wanted);
}

/// A NUL would cut the text short wherever it reaches the kernel or SQLite.
std::string text_in(const Json& value, const char* key, std::string_view wanted) {
  if (!value.is_string() || contains(value.get_ref<const std::string&>(), {"\0", 1}))
    reject_field(key, wanted);
  return value.get<std::string>();
}

}  // namespace

Request::Request(std::string_view line) {
  if (line.size() > kMaxRequestSize)
    fail(Fault::kInput, "the request is larger than the limit of {}", format_size(kMaxRequestSize));
  fields_ = std::make_shared<const Json>(parse_json(line));
  if (!fields_->is_object()) fail(Fault::kInput, "bad request: send one JSON object on a line");
  if (const std::int64_t version = integer("version"); version != kProtocolVersion) {
    fail(Fault::kInput,
         "the request has protocol version {}, but sweepd {} speaks version {}; use the sweepctl that came "
         "with it",
         version, SWEEPD_VERSION, kProtocolVersion);
  }
}

bool Request::has(const char* key) const { return fields_->contains(key) && !fields_->at(key).is_null(); }

std::string Request::text(const char* key) const {
  return has(key) ? text_in(fields_->at(key), key, "text") : "";
}

Strings Request::texts(const char* key) const {
  Strings list;
  if (!has(key)) return list;
  if (!fields_->at(key).is_array()) reject_field(key, "a list of texts");
  for (const Json& item : fields_->at(key)) list.push_back(text_in(item, key, "a list of texts"));
  return list;
}

StringMap Request::text_map(const char* key) const {
  StringMap map;
  if (!has(key)) return map;
  if (!fields_->at(key).is_object()) reject_field(key, "an object of texts");
  for (const auto& item : fields_->at(key).items())
    map[item.key()] = text_in(item.value(), key, "an object of texts");
  return map;
}

std::int64_t Request::integer(const char* key, std::int64_t fallback) const {
  if (!has(key)) return fallback;
  const Json& value = fields_->at(key);
  if (!value.is_number_integer() || value.get<std::int64_t>() < 0)
    reject_field(key, "a whole number, 0 or more");
  return value.get<std::int64_t>();
}

bool Request::flag(const char* key) const {
  if (has(key) && !fields_->at(key).is_boolean()) reject_field(key, "true or false");
  return has(key) && fields_->at(key).get<bool>();
}

std::string Request::name_or_number(const char* key) const {
  return has(key) && fields_->at(key).is_number() ? std::to_string(integer(key)) : text(key);
}

std::string encode_request(const std::string& command, Json fields) {
  fields["version"] = kProtocolVersion;
  fields["command"] = command;
  return dump_json(fields) + "\n";
}

std::string encode_result(Json result) {
  return dump_json({{"version", kProtocolVersion}, {"result", std::move(result)}}) + "\n";
}

std::string encode_error(Fault fault, const std::string& message) {
  return dump_json({{"version", kProtocolVersion}, {"error", {{"fault", fault}, {"message", message}}}}) +
         "\n";
}

Json decode_reply(Json reply) {
  if (const auto error = reply.find("error"); error != reply.end()) {
    throw Error(from_name<Fault>(error->value("fault", "")).value_or(Fault::kFailure),
                error->value("message", ""));
  }
  return std::move(reply.at("result"));
}

}  // namespace sweepd
