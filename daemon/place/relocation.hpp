// Another pod may have had the sweep and its repositories in other folders. Decisions only.
#pragma once

#include "sweeps/spec/recipe.hpp"

namespace sweepd {

class Relocation {
 public:
  Relocation(const Recipe& there, const Recipe& here);

  /// Makes each path in `value` that leads into one of those folders lead into this host's.
  void apply(Json& value) const;

 private:
  [[nodiscard]] std::string moved(const std::string& text) const;

  /// A folder comes before one that it is in.
  std::map<std::string, std::string, std::greater<>> folders_;
};

}  // namespace sweepd
