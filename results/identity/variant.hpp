#pragma once

// A variant's text: "random request_rate=4 shape=(8, 8)".

#include "base/types.hpp"

namespace sweepd {

/// Appends "key=value", unless the value is null. With no key, the value stands alone.
void add_to_variant(std::string& variant, const std::string& key, const Json& value);

/// The keys and values, in their order. What stands before the first has an empty key.
std::vector<std::pair<std::string, std::string>> parts_of_variant(std::string_view variant);

}  // namespace sweepd
