#include "runners/supervisor/step_folders.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "sweeps/spec/answer_rules.hpp"

namespace sweepd {

void make_step_folders(const StepSpec& spec) {
  const ActingAs submitter(spec.submitter);
  for (const Path& folder : {spec.output_folder, spec.answers_folder, spec.temp_folder}) {
    if (folder.empty()) continue;
    remove_tree(folder);
    make_directories(folder, 0700);
  }
  begin_draw(spec.draw);
}

void close_step_folders(const StepSpec& spec, ExitRecord& record) {
  // Large answers mostly equal an earlier launch's, and are deleted before they would have been written.
  constexpr Bytes kMostAnswersSynced = 16 * kMiB;
  const ActingAs submitter(spec.submitter);
  const auto is_used = [](const Path& folder) {
    return !folder.empty() && rmdir(folder.c_str()) != 0 && errno != ENOENT;
  };
  record.has_temp_files = !record.lingering && is_used(spec.temp_folder);
  record.has_output = is_used(spec.output_folder);
  // Only the supervisor leaves a file of that name.
  if (spec.printed_limit == 0 && !spec.answers_folder.empty())
    unlink((spec.answers_folder / kPrintedAnswerFile).c_str());
  record.has_answers = is_used(spec.answers_folder);
  Bytes size = 0;
  if (record.has_answers)
    walk_tree(spec.answers_folder, [&](const std::string& /*path*/, const struct stat& status) {
      size += static_cast<Bytes>(status.st_size);
      return true;
    });
  record.has_unsynced_answers = size > kMostAnswersSynced;
  if (record.has_output) sync_tree(spec.output_folder);
  if (record.has_answers && !record.has_unsynced_answers) sync_tree(spec.answers_folder);
}

}  // namespace sweepd
