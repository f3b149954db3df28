#pragma once

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/types.hpp"

namespace sweepd {

constexpr int kMaxJsonDepth = 64;

/// Throws an input error for bad syntax, or for nesting deeper than kMaxJsonDepth.
Json parse_json(std::string_view text);

/// Bytes that are not UTF-8 become U+FFFD. One line, unless `indent` is given.
std::string dump_json(const Json& json, int indent = -1);

/// Null where it is absent, or `record` is no object.
const Json& member(const Json& record, const char* key);
/// The text under `key`, or `fallback` where it is absent or null. A number gives its digits.
std::string text_member(const Json& record, const char* key, const std::string& fallback = "");

/// A missing key keeps the field's default, so records from an earlier release still load.
template <typename T>
void read_field(const Json& json, const char* key, T& field) {
  if (const auto found = json.find(key); found != json.end()) field = found->template get<T>();
}

template <typename T>
void write_field(Json& json, const char* key, const T& field) {
  json[key] = field;
}

/// The value in a file, or nothing if the file is absent or damaged.
std::optional<Json> read_json_file(const Path& file);

}  // namespace sweepd

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

template <>
struct nlohmann::adl_serializer<sweepd::Seconds> {
  static void to_json(json& out, sweepd::Seconds value) { out = value.count(); }
  static void from_json(const json& in, sweepd::Seconds& value) { value = sweepd::Seconds(in.get<double>()); }
};

template <sweepd::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = std::string(sweepd::name_of(value)); }
  static void from_json(const json& in, Enum& value) {
    const auto name = in.get<std::string>();
    const auto found = sweepd::from_name<Enum>(name);
    if (!found) sweepd::fail(sweepd::Fault::kInput, "unknown value '{}'", name);
    value = *found;
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names.
#define SWEEPD_WRITE_FIELD(field) write_field(json, #field, value.field);
#define SWEEPD_READ_FIELD(field) read_field(json, #field, value.field);
#define SWEEPD_DEFINE_JSON(Type, ...)                                          \
  void to_json(Json& json, const Type& value) {                                \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SWEEPD_WRITE_FIELD, __VA_ARGS__)) \
  }                                                                            \
  void from_json(const Json& json, Type& value) {                              \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SWEEPD_READ_FIELD, __VA_ARGS__))  \
  }                                                                            \
  static_assert(true)
// NOLINTEND(bugprone-macro-parentheses)
