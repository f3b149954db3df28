#pragma once

// A message is a struct that lists its fields once. A request or a worker's operation also has `kName` and
// `Reply`. Users' programs depend on the keys that the docs show, so those are never renamed.

#include <optional>
#include <set>

#include "base/json.hpp"

namespace sweepd {

/// A field whose key is left out when it has no value. That of a std::optional is null.
template <typename T>
struct Omitted : std::optional<T> {
  using std::optional<T>::optional;
};

/// What features add to a message of another folder. Their keys stand beside its own.
struct Sections {
  Json keys = Json::object();

  template <typename Section>
  void add(const Section& section) {
    keys.update(Json(section));
  }
  template <typename Section>
  [[nodiscard]] Section get() const {
    return keys.get<Section>();
  }
};

/// A reply that is passed on as it came, because it may be large.
template <typename T>
struct Encoded {  // NOLINT(bugprone-exception-escape): as any holder of a Json.
  Json json;

  [[nodiscard]] T decoded() const { return json.get<T>(); }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names.
#define SWEEPD_VISIT_FIELD(field) visit(#field, self.field);
/// Makes the struct a message, with these members as its JSON keys.
#define SWEEPD_FIELDS(...) SWEEPD_FIELDS_AFTER(Nothing, __VA_ARGS__)
#define SWEEPD_FIELDS_AFTER(Base, ...)                                         \
  using IsMessage = void;                                                      \
  template <typename Self, typename Visit>                                     \
  static void fields(Self& self, const Visit& visit) {                         \
    Base::fields(self, visit);                                                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SWEEPD_VISIT_FIELD, __VA_ARGS__)) \
  }                                                                            \
  static_assert(true)
// NOLINTEND(bugprone-macro-parentheses)

struct Nothing {
  using IsMessage = void;
  template <typename Self, typename Visit>
  static void fields(Self& /*self*/, const Visit& /*visit*/) {}
};

template <typename T>
concept Message = requires {
  typename T::IsMessage;
};

// Not inlined: one copy for each type of field is far quicker to compile than one for each field.
struct FieldWriter {
  Json& json;

  template <typename T>
  [[gnu::noinline]] void operator()(const char* key, const T& field) const {
    json[key] = field;
  }
  template <typename T>
  void operator()(const char* key, const Omitted<T>& field) const {
    if (field) (*this)(key, *field);
  }
  void operator()(const char* /*key*/, const Sections& sections) const { json.update(sections.keys); }
};

/// A key that is absent or null leaves its field's default.
struct FieldReader {
  const Json& json;

  template <typename T>
  [[gnu::noinline]] void operator()(const char* key, T& field) const {
    if (const Json& value = member(json, key); !value.is_null()) field = value.get<T>();
  }
  template <typename T>
  void operator()(const char* key, Omitted<T>& field) const {
    if (json.contains(key)) (*this)(key, field.emplace());
  }
  void operator()(const char* /*key*/, Sections& /*sections*/) const {}
};

using Text = std::optional<std::string>;
inline Text unless_empty(const std::string& text) { return text.empty() ? Text() : text; }

}  // namespace sweepd

template <sweepd::Message T>
struct nlohmann::adl_serializer<T> {
  static void to_json(sweepd::Json& json, const T& message) {
    json = sweepd::Json::object();
    T::fields(message, sweepd::FieldWriter{json});
  }

  static void from_json(const sweepd::Json& json, T& message) {
    T::fields(message, sweepd::FieldReader{json});
    if constexpr (requires { message.sections; }) {
      std::set<std::string> own;
      T::fields(message, [&](const char* key, const auto& /*field*/) { own.insert(key); });
      for (const auto& item : json.items()) {
        if (!own.contains(item.key())) message.sections.keys[item.key()] = item.value();
      }
    }
  }
};
