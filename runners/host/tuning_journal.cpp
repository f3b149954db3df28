#include "runners/host/tuning_journal.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "runners/gpu/backend.hpp"
#include "runners/host/kernel_files.hpp"
#include "runners/local/processes.hpp"

namespace sweepd {
namespace {

/// One attempt at putting settings back, in which no failure keeps another part of the host tuned.
class Restorer {
 public:
  Restorer(const HostAccess& host, std::function<int()> lock)
      : backend_(gpu_backend(host)), lock_(std::move(lock)) {}

  /// In the order given. Returns those that are left.
  std::vector<Undo> put_back(std::vector<Undo> undos) {
    for (auto first = undos.begin(); first != undos.end();) {
      if (first->gpu.empty()) {
        put_back_file(*first++);
        continue;
      }
      const auto end = std::find_if(first, undos.end(), [&](const Undo& next) {
        return next.gpu.empty() || next.arguments != first->arguments;
      });
      put_back_cards({std::exchange(first, end), end});
    }
    return left_;
  }

  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  void note(const Error& error) {
    if (problem_.empty()) problem_ = error.what();
  }

  void put_back_file(const Undo& undo) try {
    if (read_setting(undo.file) != undo.value) write_setting(undo.file, undo.value);
  } catch (const Error& error) {
    note(error);
    left_.push_back(undo);
  }

  /// Not once the tools have hung, which would cost their timeout again for each setting.
  bool can_restore(const std::string& gpu) try {
    if (has_hung_ || std::ranges::count(left_, gpu, &Undo::gpu) > 0) return false;
    if (!cards_) cards_ = backend_->list();
    return cards_->find(gpu) != nullptr;
  } catch (const Error& error) {
    note(error);
    has_hung_ = true;
    return false;
  }

  bool try_together(const std::vector<Undo>& undos) try {
    backend_->restore(gpus_of(undos), undos.front().arguments, lock_());
    return true;
  } catch (const GpuFault& fault) {
    note(fault);
    has_hung_ = true;
    return false;
  } catch (const Error& error) {
    if (undos.size() == 1) note(error);
    return false;
  }

  /// They have the same arguments.
  void put_back_cards(const std::vector<Undo>& undos) {
    std::vector<Undo> due;
    for (const Undo& undo : undos) {
      if (can_restore(undo.gpu)) {
        due.push_back(undo);
      } else {
        left_.push_back(undo);
      }
    }
    if (due.empty() || try_together(due)) return;
    for (const Undo& undo : due) {
      if (due.size() == 1 || has_hung_ || !try_together({undo})) left_.push_back(undo);
    }
  }

  std::unique_ptr<GpuBackend> backend_;
  std::function<int()> lock_;
  std::optional<CardList> cards_;
  std::vector<Undo> left_;
  std::string problem_;
  bool has_hung_ = false;
};

}  // namespace

SWEEPD_DEFINE_JSON(Undo, file, value, gpu, arguments);

Strings gpus_of(const std::vector<Undo>& undos) {
  Strings gpus;
  for (const Undo& undo : undos) gpus.push_back(undo.gpu);
  return gpus;
}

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

void TuningJournal::forget_latest_of(const std::string& gpu) {
  const auto latest = std::ranges::find(undos_.rbegin(), undos_.rend(), gpu, &Undo::gpu);
  undos_.erase(std::next(latest).base());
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

void TuningJournal::undo(std::size_t kept) {
  std::vector<Undo> pending(undos_.rbegin(), undos_.rend() - static_cast<std::ptrdiff_t>(kept));
  Restorer restorer(host_, [this] { return change_lock(); });
  const std::vector<Undo> left = restorer.put_back(std::move(pending));
  undos_.resize(kept);
  undos_.insert(undos_.end(), left.rbegin(), left.rend());
  store();
  if (!restorer.problem().empty()) throw Error(Fault::kFailure, restorer.problem());
}

}  // namespace sweepd
