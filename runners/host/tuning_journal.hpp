#pragma once

#include "base/fd.hpp"
#include "sweeps/spec/machine.hpp"

namespace sweepd {

/// How to put one setting back: `value` into `file`, or else `arguments` to the GPU's back end for `gpu`.
struct Undo {
  Path file;
  std::string value;
  std::string gpu;
  Strings arguments;
};
SWEEPD_DECLARE_JSON(Undo);

Strings gpus_of(const std::vector<Undo>& undos);

/// The host's old settings. Each is on disk before it is changed, so any later process can put it back.
class TuningJournal {
 public:
  /// Loads the file, if there is one from this boot: a reboot has undone the rest.
  TuningJournal(Path file, HostAccess host);

  void save(const std::vector<Undo>& undos);
  /// Saves the old values of the files that differ, then writes those in order and reads them back.
  void set_files(const std::vector<std::pair<Path, std::string>>& settings);

  [[nodiscard]] std::size_t size() const { return undos_.size(); }
  /// Puts back, latest first, all but the first `kept`. What fails stays in the journal, and is thrown.
  /// The settings of a card that has dropped off the bus stay too, and wait for its return.
  void undo(std::size_t kept = 0);
  /// For a change that was refused outright.
  void forget_latest_of(const std::string& gpu);
  /// For a tool that changes a card to inherit. It outlives a daemon that is killed, and must be waited for.
  int change_lock();

 private:
  void store() const;

  Path file_;
  HostAccess host_;
  std::vector<Undo> undos_;
  Fd change_lock_;
};

}  // namespace sweepd
