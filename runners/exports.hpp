#pragma once

#include "base/secrets/secrets.hpp"
#include "base/types.hpp"

namespace sweepd {

/// A change that a hook made to one variable.
struct Export {
  std::string name;
  std::optional<std::string> before;
  std::optional<std::string> after;
};
SWEEPD_DECLARE_JSON(Export);
using Exports = std::vector<Export>;

Exports exports_between(const Variables& before, const Variables& after);

/// A hook that extended a list, as in `PATH=/opt/bin:$PATH`, extends the list in `variables`,
/// which may differ from the one that the hook saw.
void apply_exports(const Exports& exports, Variables& variables);

/// Shell commands with the same effect.
std::string exports_as_script(const Exports& exports);

Secrets secrets_in(const Exports& exports);

}  // namespace sweepd
