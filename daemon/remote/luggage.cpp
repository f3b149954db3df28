#include "daemon/remote/luggage.hpp"

#include <fcntl.h>

#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/text.hpp"
#include "results/answers/content_hash.hpp"

namespace sweepd {

// With the time of the last change of status, which no tool can set back.
std::string stamp_for(const struct stat& status) {
  if (S_ISDIR(status.st_mode)) return "d";
  if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) return "";
  const char kind = S_ISLNK(status.st_mode) ? 'l' : (status.st_mode & S_IXUSR) != 0 ? 'x' : 'f';
  return formatted("{}{} {:x} {:x}", kind, status.st_size, modified_ns(status), changed_ns(status));
}

std::string stamps_as_text(const Stamps& stamps) {
  std::string text;
  for (const auto& [path, stamp] : stamps) text.append(path).append(1, '\0').append(stamp).append(1, '\0');
  return text;
}

Stamps stamps_in(std::string_view text) {
  Stamps stamps;
  Strings parts = split(text, '\0');
  for (std::size_t at = 0; at + 1 < parts.size(); at += 2)
    stamps.emplace_hint(stamps.end(), std::move(parts[at]), std::move(parts[at + 1]));
  return stamps;
}

bool has_link_above(const Path& path) {
  std::error_code is_gone;
  return std::filesystem::weakly_canonical(path.parent_path(), is_gone) != path.parent_path();
}

std::size_t bucket_of(const std::string& path, std::size_t buckets) { return short_hash(path) % buckets; }

Strings digests_of(const Stamps& stamps, std::size_t buckets) {
  Strings digests(buckets);
  for (const auto& [path, stamp] : stamps)
    digests[bucket_of(path, buckets)].append(path).append(1, '\0').append(stamp).append(1, '\0');
  for (std::string& digest : digests) digest = content_hash(digest).substr(0, 16);
  return digests;
}

void send_entry(SshChannel& channel, const Path& path, const std::string& stamp) {
  if (stamp.starts_with('d')) return channel.send("");
  if (stamp.starts_with('l')) return channel.send(std::filesystem::read_symlink(path).string());
  channel.send(open_file(path, O_RDONLY | O_NONBLOCK).get(), path);
}

// By a rename, so that a job which is reading the old file is not disturbed.
void receive_entry(SshChannel& channel, const Path& path, const std::string& stamp) {
  const Path draft = path.parent_path() / (".sweepd-draft-" + random_token().substr(0, 8));
  const auto is_real_folder = [&] {
    return std::filesystem::is_directory(std::filesystem::symlink_status(path));
  };
  if (stamp.starts_with('d')) {
    channel.receive_text();
    if (!is_real_folder()) remove_tree(path);
    return make_directories(path);
  }
  try {
    if (stamp.starts_with('l')) {
      std::filesystem::create_symlink(channel.receive_text(), draft);
    } else {
      const Fd file = try_open_file(draft, O_WRONLY | O_CREAT | O_EXCL, stamp.starts_with('x') ? 0777 : 0666);
      int error = file ? 0 : errno;
      channel.receive([&](std::string_view piece) {
        if (error == 0 && !try_write_all(file.get(), piece)) error = errno;
      });
      errno = error;
      if (error != 0) fail_errno("write", path);
    }
    if (is_real_folder()) remove_tree(path);
    std::filesystem::rename(draft, path);
  } catch (const std::exception&) {
    unlink(draft.c_str());
    throw;
  }
}

void Luggage::make_up(const Path& path, const std::string& content, char kind) {
  made_up[path] = content;
  stamps[path] = kind + content_hash(content);
}

void Luggage::add(const Path& path, const Path& source) {
  struct stat status {};
  if (lstat(source.c_str(), &status) != 0) return;
  if (std::string stamp = stamp_for(status); !stamp.empty()) stamps[path] = std::move(stamp);
  if (source.native() != path.native()) sources[path] = source;
}

bool Luggage::has_repository(const Path& top) const {
  return std::ranges::count(repositories, top, &TravellingRepository::top) > 0;
}

}  // namespace sweepd
