#include "base/json.hpp"

#include "base/files.hpp"

namespace sweepd {
namespace {

// The parser is iterative, but copying and printing a value recurse.
void require_shallow(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (in_string && c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kMaxJsonDepth) {
      fail(Fault::kInput, "JSON is nested deeper than the limit of {} levels", kMaxJsonDepth);
    }
  }
}

// "[json.exception.parse_error.101] parse error at line 1, ...; last read: '<any amount of text>'"
std::string without_noise(std::string_view message) {
  message.remove_prefix(message.find("] ") + 2);
  return std::string(message.substr(0, std::min<std::size_t>(message.find("; last read"), 200)));
}

}  // namespace

Json parse_json(std::string_view text) {
  require_shallow(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw Error(Fault::kInput, "JSON " + without_noise(error.what()));
  }
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const Json& member(const Json& record, const char* key) {
  static const Json absent;
  const auto found = record.find(key);
  return found == record.end() ? absent : *found;
}

std::string text_member(const Json& record, const char* key, const std::string& fallback) {
  const Json& found = member(record, key);
  if (found.is_null()) return fallback;
  if (found.is_number()) return dump_json(found);
  if (!found.is_string()) fail(Fault::kInput, "\"{}\" must be text", key);
  return found.get<std::string>();
}

std::optional<Json> read_json_file(const Path& file) {
  const auto text = read_file_if_present(file);
  if (!text) return std::nullopt;
  try {
    return parse_json(*text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace sweepd
