#pragma once

#include "base/types.hpp"

namespace sweepd {

/// As much of a requirements line as sweepd needs. The installer judges the rest.
struct Requirement {
  bool is_option = false;  ///< Such as `--index-url`; the other fields are then empty.
  bool is_editable = false;
  std::string name;       ///< Normalised. Empty for a folder or an archive that does not say.
  std::string specifier;  ///< ">=1,<2", without spaces.
  std::string location;   ///< A URL or a path.
  std::string options;    ///< "--hash=..."
};
Requirement parse_requirement(std::string_view line);

/// PEP 503.
std::string normalise_name(std::string_view name);

/// The version of `==1.2` or `===1.2`; nothing for a range or a wildcard.
std::optional<std::string> exact_version(const Requirement& requirement);
/// Whether asking an index again could give nothing newer. Local files count: their bytes are checked.
bool is_pinned(const Requirement& requirement);

/// The path of a `file:` URL.
std::optional<Path> path_of_url(std::string_view url);
std::string url_of_path(const Path& path);
std::string without_credentials(std::string_view url);
/// All that comes before the path: `https://me@host:8080`.
std::string authority_of(const std::string& url);
/// Whether it is a path or a `file:` URL.
bool is_local_location(const std::string& location);

}  // namespace sweepd
