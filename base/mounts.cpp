#include "base/mounts.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"

namespace sweepd {

std::string network_file_system_of(const Path& path, std::string_view mountinfo) {
  constexpr std::size_t kMountPoint = 4;
  std::string type;
  std::size_t longest = 0;
  for (const std::string& line : split(mountinfo, '\n')) {
    const Strings words = split_words(line);
    const auto separator = std::find(words.begin(), words.end(), "-");
    if (words.size() <= kMountPoint || words.end() - separator < 2) continue;
    const std::string point = replace_all(words[kMountPoint], "\\040", " ");
    if (point.size() >= longest && is_within(path, point)) {
      type = separator[1];
      longest = point.size();
    }
  }
  const bool is_remote =
      is_one_of(type, {"nfs", "nfs4", "cifs", "smb3", "lustre", "gpfs", "beegfs", "ceph", "afs", "9p", "gfs2",
                       "ocfs2", "panfs", "wekafs", "fuse.glusterfs", "fuse.sshfs", "fuse.ceph-fuse"});
  return is_remote ? type : "";
}

}  // namespace sweepd
