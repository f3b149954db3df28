#include "runners/supervisor/short_temp.hpp"

#include <unistd.h>

#include "base/identity.hpp"

namespace sweepd {

ShortTempName::ShortTempName(const StepSpec& spec) : spec_(spec) {
  constexpr std::size_t kLongest = 41;
  // A setup hook's folder outlives its step, so it keeps its name.
  const bool is_service = spec.phases.front().role == Role::kService;
  if ((spec.output_folder.empty() && !is_service) || spec.temp_folder.native().size() <= kLongest) return;
  // The kernel follows a link in /tmp only for its owner.
  const ActingAs submitter(spec.submitter);
  const Path link = "/tmp/sweepd." + random_token().substr(0, 12);
  if (symlink(spec.temp_folder.c_str(), link.c_str()) == 0) link_ = link;
}

ShortTempName::~ShortTempName() {
  if (!link_.empty()) unlink(link_.c_str());
}

void ShortTempName::apply(Variables& variables) const {
  if (!link_.empty() && value_or(variables, "TMPDIR") == spec_.temp_folder) variables["TMPDIR"] = link_;
}

}  // namespace sweepd
