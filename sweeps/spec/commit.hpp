#pragma once

#include "base/types.hpp"

namespace sweepd {

struct Commit {
  std::string hash;
  Strings parents;  ///< None for a commit just outside the range.
  std::string time;
  std::string author;
  std::string subject;
};
SWEEPD_DECLARE_JSON(Commit);

}  // namespace sweepd
