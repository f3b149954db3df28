#pragma once

#include "runners/step.hpp"

namespace sweepd {

/// A short name for a step's temporary folder, for as long as this lives. A socket's path may have 107 bytes,
/// and Ray adds 66 to TMPDIR.
class ShortTempName {
 public:
  explicit ShortTempName(const StepSpec& spec);
  ShortTempName(const ShortTempName&) = delete;
  ShortTempName& operator=(const ShortTempName&) = delete;
  ~ShortTempName();

  void apply(Variables& variables) const;

 private:
  const StepSpec& spec_;
  Path link_;
};

}  // namespace sweepd
