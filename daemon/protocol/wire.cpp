#include "daemon/protocol/wire.hpp"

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

void to_json(Json& json, const RunName& value) { json = value.text; }

CiInfo FromSubmitter::ci_info() const try {
  return ci ? parse_json(*ci).get<CiInfo>() : CiInfo();
} catch (const Json::exception&) {
  fail(Fault::kInput, "the field 'ci' is not the description of a CI job");
}

Request::Request(std::string_view line) {
  if (line.size() > kMaxRequestSize)
    fail(Fault::kInput, "the request is larger than the limit of {}", format_size(kMaxRequestSize));
  fields_ = std::make_shared<const Json>(parse_json(line));
  if (!fields_->is_object()) fail(Fault::kInput, "bad request: send one JSON object on a line");
  std::int64_t version = 0;
  take("version", version);
  if (version != kProtocolVersion) {
    fail(Fault::kInput,
         "the request has protocol version {}, but sweepd {} speaks version {}; use the sweepctl that came "
         "with it",
         version, SWEEPD_VERSION, kProtocolVersion);
  }
  take("command", command_);
}

void Request::read(const char* key, const Json& value, std::string& field) {
  field = text_in(value, key, "text");
}

void Request::read(const char* key, const Json& value, Strings& field) {
  if (!value.is_array()) reject_field(key, "a list of texts");
  for (const Json& item : value) field.push_back(text_in(item, key, "a list of texts"));
}

void Request::require_object(const char* key, const Json& value) {
  if (!value.is_object()) reject_field(key, "an object");
}

void Request::read(const char* key, const Json& value, StringMap& field) {
  if (!value.is_object()) reject_field(key, "an object of texts");
  for (const auto& item : value.items()) field[item.key()] = text_in(item.value(), key, "an object of texts");
}

void Request::read(const char* key, const Json& value, std::int64_t& field) {
  if (!value.is_number_integer() || value.get<std::int64_t>() < 0)
    reject_field(key, "a whole number, 0 or more");
  field = value;
}

void Request::read(const char* key, const Json& value, bool& field) {
  if (!value.is_boolean()) reject_field(key, "true or false");
  field = value;
}

void Request::read(const char* key, const Json& value, RunName& field) {
  if (!value.is_number()) return read(key, value, field.text);
  std::int64_t id = 0;
  read(key, value, id);
  field = run_name(id);
}

std::string encode_request(const std::string& command, Json fields) {
  fields["version"] = kProtocolVersion;
  fields["command"] = command;
  return dump_json(fields) + "\n";
}

std::string encode_result(Json result) {
  return dump_json({{"version", kProtocolVersion}, {"result", std::move(result)}}) + "\n";
}

std::string encode_verbatim(const Verbatim& result) {
  return formatted(R"({{"version":{},"result":{}}})"
                   "\n",
                   kProtocolVersion, result.json);
}

std::optional<Verbatim> decode_verbatim(std::string_view line) {
  const std::string start = formatted(R"({{"version":{},"result":)", kProtocolVersion);
  if (!line.starts_with(start)) return std::nullopt;
  return Verbatim{std::string(line.substr(start.size(), line.rfind('}') - start.size()))};
}

std::string encode_result_start(Json result, const char* list) {
  const std::string items = dump_json(result.at(list));
  result.erase(list);
  const std::string rest = dump_json(result);
  const std::string envelope = encode_result(nullptr);
  return formatted("{},\"{}\":{}",
                   envelope.substr(0, envelope.find("null")) + rest.substr(0, rest.size() - 1), list,
                   items.substr(0, items.size() - 1));
}

std::string encode_more_items(const Json& items) {
  const std::string envelope = encode_result(nullptr);
  const std::string text = dump_json(items);
  return items.empty() ? "]}" + envelope.substr(envelope.find("null") + 4)
                       : "," + text.substr(1, text.size() - 2);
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

std::string result_text_in(std::string_view line) {
  std::optional<Verbatim> result = decode_verbatim(line);
  return result ? std::move(result->json) : dump_json(decode_reply(parse_json(line)));
}

}  // namespace sweepd
