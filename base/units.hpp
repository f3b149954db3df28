#pragma once

#include "base/types.hpp"

namespace sweepd {

/// "90s", "1.5h", "1h30m", "250ms", "2d". The unit is required.
std::optional<Seconds> parse_duration(std::string_view text);
/// Exact enough to read back: "2h", "1h30m", "250ms".
std::string format_duration(Seconds duration);
/// For people: "0.3s", "12s", "4m05s", "2h03m".
std::string format_elapsed(Seconds duration);

/// "6GiB", "500 MB", "0". A bare number is bytes.
std::optional<Bytes> parse_size(std::string_view text);
std::string format_size(Bytes size);

/// "1.5%" gives 0.015. The sign is required, as a bare 0.05 could mean either.
std::optional<double> parse_percentage(std::string_view text);

/// Three significant digits; seconds and bytes are scaled: "1.31 ms".
std::string format_quantity(double value, const std::string& unit);

}  // namespace sweepd
