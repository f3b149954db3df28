#include "results/identity/stable_names.hpp"

#include <re2/re2.h>
#include <array>

#include "base/text.hpp"

namespace sweepd {

std::string without_sweepd_folders(std::string text) {
  if (!contains_any(text, {"/cache/items/", "/outputs/", "/tmp/"})) return text;
  // The layout below a user's folder in the state directory. A relative path may start anywhere in it.
  const auto below_user = [](const char* rest) { return std::string(R"([^\s'"=:,\[(]*/\d+/)") + rest; };
  static const std::array<std::pair<RE2, const char*>, 8> folders{
      {{below_user("cache/items/[0-9a-f]{24}/source"), "$SWEEP_SOURCE"},
       {below_user("cache/items/[0-9a-f]{24}/companions/"), "$SWEEP_SOURCE_"},
       {below_user("cache/items/[0-9a-f]{24}/env"), "$PREFIX"},
       {below_user(R"(outputs/\d+/\d+)"), "$SWEEP_OUTPUT"},
       {below_user(R"(tmp/\d+/caches/[^/]+)"), "$CACHES"},
       {below_user(R"(tmp/\d+/\d+\.answers)"), "$SWEEP_ANSWERS"},
       {below_user(R"(tmp/\d+/\d+)"), "$TMPDIR"},
       {R"(/tmp/sweepd\.[0-9a-f]{12})", "$TMPDIR"}}};
  for (const auto& [pattern, name] : folders) RE2::GlobalReplace(&text, pattern, name);
  return text;
}

std::string blurred_name(std::string_view text, const std::string& sweep_folder) {
  static const RE2 passing(
      R"((20\d\d[-_/.]?[01]\d[-_/.]?[0-3]\d([-_T ]?[0-2]\d([-_:]?[0-5]\d){1,2}(\.\d+)?Z?)?))"
      R"(|((localhost|\d+\.\d+\.\d+\.\d+|\]|://[\w.-]+):\d{2,5})|((?i:port)[-_=: ]\d{2,5}))"
      R"(|(/tmp\.?\w{6,10}\b)|(/pytest-\d+)|([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}))");
  std::string name = without_sweepd_folders(
      sweep_folder.size() > 1 ? replace_all(text, sweep_folder, "$SWEEP_DIR") : std::string(text));
  RE2::GlobalReplace(&name, passing, "*");
  return name;
}

std::string blurred_file_name(std::string_view path) {
  static const RE2 unix_time(R"((^|\D)1[6-9]\d{8}(\d{3}|\d{6}|\d{9}|\.\d+)?(\D|$))");
  static const RE2 hash(R"((^|[^0-9A-Za-z])[0-9a-f]{12,64}([^0-9A-Za-z]|$))");
  std::string name = blurred_name(path);
  RE2::GlobalReplace(&name, unix_time, R"(\1*\3)");
  RE2::GlobalReplace(&name, hash, R"(\1*\2)");
  return name;
}

SeriesKey blurred_key(SeriesKey key, const std::string& sweep_folder) {
  key.benchmark = blurred_name(key.benchmark, sweep_folder);
  if (!key.variant.empty()) key.variant = blurred_name(key.variant, sweep_folder);
  return key;
}

SeriesKey focus_key(const SeriesKey& key) { return blurred_key(key.without_variant()); }

}  // namespace sweepd
