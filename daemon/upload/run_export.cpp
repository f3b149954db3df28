#include "daemon/upload/run_export.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/identity.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "results/formats/result_file.hpp"
#include "results/identity/namesakes.hpp"
#include "results/identity/stable_names.hpp"

namespace sweepd {
namespace {

std::size_t identity_hash(const Measurement& measurement) {
  SeriesKey key = measurement.key();
  key.benchmark = without_sweepd_folders(key.benchmark);
  // A file that is read alone has no namesakes.
  key.variant = without_namesake_label(key.variant);
  return std::hash<std::string>()(key.text());
}

}  // namespace

RunExport::RunExport(const Path& state_dir, RunId id)
    : layout{state_dir},
      store(layout.database(), ReadOnly()),
      run(store.runs.get(id)),
      spec(store.runs.spec(id)) {}

std::vector<TaskRow> RunExport::measured_tasks() {
  std::vector<TaskRow> tasks = store.tasks.list(run.id);
  std::erase_if(tasks,
                [](const TaskRow& task) { return task.attempt == 0 || !task.result.disturbances.empty(); });
  return tasks;
}

Strings RunExport::files_in(const Path& folder) const {
  const ActingAs owner(run.submitter.identity);
  Strings files;
  walk_tree(folder, [&](const std::string& relative, const struct stat& status) {
    if (S_ISREG(status.st_mode)) files.push_back(relative);
    return true;
  });
  std::sort(files.begin(), files.end(), natural_less);
  return files;
}

Fd RunExport::open(const Path& file) const {
  const ActingAs owner(run.submitter.identity);
  return open_file(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
}

void RunExport::for_each_result_file(
    const TaskRow& task, std::string_view extension,
    const std::function<void(const std::string&, const std::string&)>& visit) const {
  for (const std::string& name : files_of(task)) {
    if (!lowercase(Path(name).extension().string()).starts_with(extension) ||
        !is_wanted_result(spec.job(task.plan.job).results, name))
      continue;
    std::string text;
    try {
      const ActingAs owner(run.submitter.identity);
      text = read_text_file(output_of(task) / name, kMaxResultFileSize);
    } catch (const Error&) {
      continue;  // The run has said so already.
    }
    visit(name, text);
  }
}

void RunExport::for_each_measurement(const TaskRow& task, const SentWhole& whole,
                                     const std::function<void(const Measurement&)>& visit) {
  store.measurements.for_each(task.attempt, [&](Measurement m) {
    if (whole.has(m)) return;
    m.variant = varied_.name({task.plan.job, task.cell.name, m.benchmark, m.variant, m.metric}, m.settings);
    visit(m);
  });
}

std::string RunExport::token() const {
  // Its id differs from one host to the next.
  if (run.ledger != 0) return run.token.substr(0, 16);
  return hash_text(formatted("{} {} {}", run.id, run.submitted_at, spec.seed)).substr(0, 16);
}

bool SentWhole::add_file(const std::string& name, const std::string& text, std::string_view format) try {
  std::set<std::size_t> found;
  const auto note = [&](const Measurement& measurement) { found.insert(identity_hash(measurement)); };
  // Also what is dropped now, which an earlier release may have stored.
  if (read_result_text(name, text, {.sink = note, .on_dropped = note}).format != format) return false;
  hashes_.merge(found);
  return true;
} catch (const Error&) {
  return false;
}

bool SentWhole::has(const Measurement& measurement) const {
  return !hashes_.empty() && hashes_.contains(identity_hash(measurement));
}

}  // namespace sweepd
