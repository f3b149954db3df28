#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/explain/feature.hpp"
#include "daemon/explain/messages.hpp"
#include "results/profiles/explain.hpp"
#include "results/profiles/profile.hpp"
#include "sweeps/spec/harnesses.hpp"

namespace sweepd {
namespace {

/// What record.bash has to say.
std::string recorders_word(const Path& output, const char* file) {
  return is_present(output / file) ? one_line(trim(read_file(output / file, 64 * kKiB)), 1000) : "";
}

std::vector<Path> profiles_in(const std::vector<Path>& outputs) {
  std::vector<Path> files;
  for (const Path& output : outputs) {
    const std::size_t known = files.size();
    walk_tree(output, [&](const std::string& path, const struct stat& status) {
      if (S_ISREG(status.st_mode) && looks_like_profile(output / path)) files.push_back(output / path);
      return true;
    });
    if (files.size() == known) {
      fail(Fault::kInput,
           "the job left no profile in {}; with 'profile: files' it must write a PyTorch trace, an SQLite "
           "export of Nsight Systems or folded stacks into $SWEEP_OUTPUT when SWEEP_PROFILE is 1",
           output.string());
    }
  }
  return files;
}

/// Empty if a side has no launch.
Explanation explain_outputs(const ExplainOutputs& request) {
  for (const Path& output : request.failed) {
    if (const std::string problem = recorders_word(output, ".profiler-problem"); !problem.empty())
      fail(Fault::kInput, "{}", problem);
  }
  if (request.before.empty() || request.after.empty()) return {};
  // A job under a profiler may write traces of its own too.
  const auto recorded = [](const std::vector<Path>& outputs) {
    std::vector<Path> folders;
    folders.reserve(outputs.size());
    for (const Path& output : outputs)
      folders.push_back(is_folder(output / "profiler") ? output / "profiler" : output);
    return profiles_in(folders);
  };
  std::optional<Focus> focus = request.focus;
  if (focus) {
    const Path& output = request.after.front();
    focus->has_own_process =
        is_present(output / ".own-process") ||
        (is_folder(output / "profiler") && is_present(output / google_benchmark_file(1)));
  }
  Explanation explanation = explain_profiles(recorded(request.before), recorded(request.after), focus);
  if (const std::string note = recorders_word(request.after.front(), ".profiler-note"); !note.empty())
    explanation.notes.push_back(note);
  return explanation;
}

Explanation explain_files(const ExplainFiles& request) {
  return explain_profiles({request.before.begin(), request.before.end()},
                          {request.after.begin(), request.after.end()});
}

}  // namespace

void add_explain_operations(Operations& operations) {
  operations.add(explain_outputs);
  operations.add(explain_files);
}

}  // namespace sweepd
