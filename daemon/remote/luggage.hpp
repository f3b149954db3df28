// What a laptop takes to a host, and how the two tell what has changed.
#pragma once

#include <sys/stat.h>

#include <set>

#include "daemon/remote/channel.hpp"

namespace sweepd {

/// By path. A stamp changes whenever its file does, and its first letter is the file's kind: "f", "x" for one
/// that can be run, "l" for a link, or "d" for a folder.
using Stamps = StringMap;

/// Empty for any other kind of file.
std::string stamp_for(const struct stat& status);
std::string stamps_as_text(const Stamps& stamps);
Stamps stamps_in(std::string_view text);

/// Whether a link has replaced a folder on the way. The file is then gone, though its path may still lead
/// somewhere.
bool has_link_above(const Path& path);

/// Paths are dealt into buckets, so that only the stamps of a bucket that differs need be sent.
std::size_t bucket_of(const std::string& path, std::size_t buckets);
Strings digests_of(const Stamps& stamps, std::size_t buckets);

/// Sends a file's bytes, a link's target, or nothing for a folder.
void send_entry(SshChannel& channel, const Path& path, const std::string& stamp);
/// Makes that again, in place of whatever was there. Its folder must exist. It takes all its bytes even if it
/// throws.
void receive_entry(SshChannel& channel, const Path& path, const std::string& stamp);

struct TravellingRepository {
  Path top;         ///< Of its working tree, or the repository itself if it has none.
  Path git_folder;  ///< Where the host's copy has it.
  std::set<std::string> tips;
  std::string shallow;
  bool is_partial = false;
};

struct Luggage {
  std::set<std::string> tops;  ///< Below these, the host's copy is to have nothing that is gone here.
  Stamps stamps;
  StringMap made_up;  ///< The contents of the files that only the host's copy has.
  StringMap sources;  ///< Of the files that are somewhere else here.
  std::vector<TravellingRepository> repositories;

  void make_up(const Path& path, const std::string& content, char kind = 'f');
  /// The host's copy gets `source` as `path`. It passes over one that is gone.
  void add(const Path& path, const Path& source);
  [[nodiscard]] bool has_repository(const Path& top) const;
};

}  // namespace sweepd
