#include "runners/host/tuning_journal.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/host/kernel_files.hpp"
#include "runners/local/processes.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(Undo, file, value, gpu, arguments);

TuningJournal::TuningJournal(Path file, HostAccess host) : file_(std::move(file)), host_(std::move(host)) {
  if (!is_present(file_)) return;
  const auto saved = read_json_file(file_);
  if (!saved || !saved->is_object()) fail(Fault::kFailure, "the list of old settings is damaged");
  if (saved->value("boot_id", "") == read_boot_id(host_.procfs)) read_field(*saved, "undo", undos_);
}

void TuningJournal::store() const {
  if (!undos_.empty())
    return replace_file(file_, dump_json({{"boot_id", read_boot_id(host_.procfs)}, {"undo", undos_}}, 1),
                        Durability::kOnDisk, 0600);
  std::filesystem::remove(file_);
}

void TuningJournal::save(const std::vector<Undo>& undos) {
  if (undos.empty()) return;
  append(undos_, undos);
  store();
}

void TuningJournal::forget_last() {
  undos_.pop_back();
  store();
}

void TuningJournal::set_files(const std::vector<std::pair<Path, std::string>>& settings) {
  // All are read before any is written, because CPUs that share a policy share its files.
  std::vector<Undo> undos;
  for (const auto& [file, value] : settings) {
    const auto old = read_setting(file);
    if (!old) fail(Fault::kFailure, "cannot read {}", file.string());
    if (old != value) undos.push_back({.file = file, .value = *old});
  }
  save(undos);
  for (const auto& [file, value] : settings) {
    if (read_setting(file) != value) write_setting(file, value);
  }
}

int TuningJournal::change_lock() {
  if (!change_lock_) change_lock_ = lock_within(file_.string() + ".lock", host_.nvidia_smi_timeout);
  return change_lock_.get();
}

bool TuningJournal::put_back(const Undo& undo) {
  if (!undo.gpu.empty()) return gpu_backend(host_)->restore(undo.gpu, undo.arguments, change_lock());
  if (read_setting(undo.file) != undo.value) write_setting(undo.file, undo.value);
  return true;
}

void TuningJournal::undo(std::size_t kept) {
  std::string problem;
  // One hung GPU must not keep the CPUs tuned, nor cost its timeout again for each setting.
  std::set<std::string> failed_gpus;
  for (std::size_t at = undos_.size(); at > kept; --at) {
    const Undo& next = undos_[at - 1];
    if (failed_gpus.contains(next.gpu)) continue;
    try {
      if (put_back(next)) {
        undos_.erase(undos_.begin() + static_cast<std::ptrdiff_t>(at - 1));
      } else {
        failed_gpus.insert(next.gpu);  // Nothing can run on it, so its settings may wait for its return.
      }
    } catch (const Error& error) {
      if (!next.gpu.empty()) failed_gpus.insert(next.gpu);
      if (problem.empty()) problem = error.what();
    }
  }
  store();
  if (!problem.empty()) throw Error(Fault::kFailure, problem);
}

}  // namespace sweepd
