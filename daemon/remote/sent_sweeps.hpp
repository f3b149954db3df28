#pragma once

#include "base/types.hpp"

namespace sweepd {

/// On the laptop: for the results of a host that belong to no folder here.
Path data_folder_for(const std::string& host);

/// The sweeps that this machine has taken to a host. It alone says which folders the host may have it read or
/// write.
class SentSweeps {
 public:
  /// `root` stands for this machine's "/" on the host.
  SentSweeps(std::string host, Path root) : host_(std::move(host)), root_(std::move(root)) {}

  void add(const Path& sweep) const;
  /// The folder here, if that path of the host is the copy of one that was sent and is still there.
  [[nodiscard]] std::optional<Path> original_of(const Path& copy) const;

 private:
  [[nodiscard]] Path mark_of(const Path& sweep) const;

  std::string host_;
  Path root_;
};

}  // namespace sweepd
