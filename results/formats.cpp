#include "results/formats.hpp"

#include "base/json.hpp"

namespace sweepd {

const JsonFormat* recognise_format(const Json& record) {
  for (const JsonFormat* format : {&kPytestBenchmarkFormat, &kNativeFormat}) {
    if (record.is_object() && format->recognises(record)) return format;
  }
  return nullptr;
}

std::string text_member(const Json& record, const char* key, const std::string& fallback) {
  const auto found = record.find(key);
  if (found == record.end() || found->is_null()) return fallback;
  if (found->is_number()) return dump_json(*found);
  if (!found->is_string()) fail(Fault::kInput, "\"{}\" must be text", key);
  return found->get<std::string>();
}

}  // namespace sweepd
