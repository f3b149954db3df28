#include "runners/supervisor/warm_caches.hpp"

#include "base/files.hpp"

namespace sweepd {

bool is_warm(const StepSpec& spec) {
  const ActingAs submitter(spec.submitter);
  return is_present(spec.warm_mark);
}

// A folder, since only files count as something compiled.
void mark_as_warm(const StepSpec& spec) {
  const ActingAs submitter(spec.submitter);
  make_directories(spec.warm_mark, 0700);
}

void note_caches(const StepSpec& spec, ExitRecord& record) {
  const ActingAs submitter(spec.submitter);
  record.has_caches = !spec.caches.empty() && is_present(spec.caches);
  for (const Path& folder : {spec.caches, spec.draw.cache_home}) {
    if (folder.empty()) continue;
    walk_tree(folder, [&](const std::string& /*relative*/, const struct stat& status) {
      record.wrote_caches |= S_ISREG(status.st_mode) && changed_ns(status) >= record.started_ns;
      return !record.wrote_caches;
    });
  }
}

}  // namespace sweepd
