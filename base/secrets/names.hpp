#pragma once

#include <string_view>

namespace sweepd {

/// Whether the name of a variable, or a key in a file, says that its value is a credential. The value decides
/// only for words with two meanings, as in MAX_TOKEN=4096 or CUDA_HEADERS=/usr/include.
bool names_credential(std::string_view name, std::string_view value);
/// Whether a variable says what is measured, as MODEL does, so that results may be named after its value.
bool is_plain_setting(std::string_view name, std::string_view value);

}  // namespace sweepd
