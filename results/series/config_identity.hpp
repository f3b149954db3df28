#pragma once

#include <string_view>

namespace sweepd {

struct ConfigOfRun {
  std::string_view name;
  bool is_only_one = false;
};

/// Whether configs of two runs have the same series. A sweep of one config may name it anew each night.
inline bool is_same_config(const ConfigOfRun& one, const ConfigOfRun& other) {
  return one.name == other.name || (one.is_only_one && other.is_only_one);
}

}  // namespace sweepd
