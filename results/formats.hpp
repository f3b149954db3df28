#pragma once

#include <span>

#include "results/measurement.hpp"

namespace sweepd {

/// A kind of JSON record that holds results. `read` throws an input error for a malformed one.
struct JsonFormat {
  std::string_view name;
  bool (*recognises)(const Json& record);
  void (*read)(const Json& record, Readings& readings);
};

extern const JsonFormat kNativeFormat;
extern const JsonFormat kPytestBenchmarkFormat;

/// The first format that knows the record, or null.
const JsonFormat* recognise_format(const Json& record);

/// The text under `key`, or `fallback` where it is absent or null. A number gives its digits.
std::string text_member(const Json& record, const char* key, const std::string& fallback = "");

}  // namespace sweepd
