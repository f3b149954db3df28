#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sweepd {

using Path = std::filesystem::path;
using Seconds = std::chrono::duration<double>;
using Bytes = std::uint64_t;
using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string>;
using Variables = StringMap;
using Json = nlohmann::json;

constexpr Bytes kKiB = 1024;
constexpr Bytes kMiB = 1024 * kKiB;
constexpr Bytes kGiB = 1024 * kMiB;

inline std::string value_or(const StringMap& map, const std::string& key, const std::string& fallback = "") {
  const auto found = map.find(key);
  return found == map.end() ? fallback : found->second;
}

/// Entries of `upper` win.
inline void overlay(StringMap& map, const StringMap& upper) {
  for (const auto& [key, value] : upper) map[key] = value;
}

template <typename T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// Drops all but the last `most`.
template <typename T>
void keep_last(std::vector<T>& list, std::size_t most) {
  if (list.size() > most) list.erase(list.begin(), list.end() - static_cast<std::ptrdiff_t>(most));
}

/// The base of a seam: it is used through a pointer, and never copied.
class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

}  // namespace sweepd

/// Says that a struct converts to and from JSON, without the JSON library's weight in the header.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define SWEEPD_DECLARE_JSON(Type)              \
  void to_json(Json& json, const Type& value); \
  void from_json(const Json& json, Type& value)
// NOLINTEND(bugprone-macro-parentheses)
