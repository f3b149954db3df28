#pragma once

#include "base/secrets/secrets.hpp"
#include "base/types.hpp"

namespace sweepd {

/// One bash word, on one line, that stands for exactly `text`.
std::string shell_quote(std::string_view text);

/// The same for a person to read: in quotes only if it needs them.
std::string shell_word(std::string_view text);

/// Splits as a POSIX shell does, expanding nothing. An unclosed quote runs to the end.
Strings shell_split(std::string_view text);

/// bash with errexit and pipefail. `prelude` runs first in the same shell; line numbers stay the script's.
/// Text with a secret in it travels in `variables`, since every user can read a command line.
Strings bash_command(const std::string& prelude, const std::string& script, Variables& variables,
                     const Secrets& secrets);

bool is_variable_name(std::string_view name);
/// "batch-size" gives "BATCH_SIZE".
std::string variable_suffix(std::string_view name);

Variables own_variables();
/// Reads the output of `env -0`.
Variables parse_variables(std::string_view dump);

constexpr const char* kDefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The first executable file of that name in a colon-separated list of folders.
std::optional<Path> find_program(const std::string& name, std::string_view search_path);

}  // namespace sweepd
