#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/identity.hpp"
#include "daemon/place/objects.hpp"

namespace sweepd {
namespace {

class FolderObjects : public PlaceObjects {
 public:
  explicit FolderObjects(Path top) : top_(std::move(top)) {
    // Else a volume that is not mounted would pass for a new place.
    if (!is_folder(top_.parent_path()))
      fail(Fault::kFailure, "there is no folder {}; mount it or create it", top_.parent_path().string());
  }

  Fd open(const std::string& name) override {
    Fd file = try_open_file(top_ / name, O_RDONLY | O_NONBLOCK);
    if (!file && errno != ENOENT) fail_errno("read", top_ / name);
    return file;
  }

  std::vector<Fd> open_all(const Strings& names) override {
    std::vector<Fd> files(names.size());
    std::ranges::transform(names, files.begin(), [this](const std::string& name) { return open(name); });
    return files;
  }

  Strings list(const std::string& folder) override {
    std::error_code error;
    Strings names;
    for (const auto& entry : std::filesystem::directory_iterator(top_ / folder, error)) {
      if (std::string name = entry.path().filename(); !name.starts_with('.'))
        names.push_back(std::move(name));
    }
    if (error && error != std::errc::no_such_file_or_directory)
      fail(Fault::kFailure, "cannot list {}: {}", (top_ / folder).string(), error.message());
    std::ranges::sort(names);
    return names;
  }

  // Of two hosts that link the same name, only one succeeds, also over NFS.
  bool add(const std::string& name, const Fd& content) override {
    const Path path = top_ / name;
    if (is_present(path)) return false;
    make_directories(path.parent_path());
    const Path draft = path.parent_path() / (".draft-" + random_token());
    try {
      write_draft(draft, content);
      if (link(draft.c_str(), path.c_str()) != 0 && errno != EEXIST) fail_errno("make a hard link as", path);
    } catch (const std::exception&) {
      unlink(draft.c_str());
      throw;
    }
    // NFS may report a link that it has made as one that was there.
    const bool is_ours = std::filesystem::equivalent(draft, path);
    unlink(draft.c_str());
    for (Path folder = path.parent_path(); is_within(folder, top_); folder = folder.parent_path())
      sync_path(folder);
    return is_ours;
  }

 private:
  static void write_draft(const Path& draft, const Fd& content) {
    const Fd file = open_file(draft, O_WRONLY | O_CREAT | O_EXCL);
    lseek(content.get(), 0, SEEK_SET);
    for (std::string piece; !(piece = read_up_to(content.get(), 4 * kMiB, draft)).empty();)
      write_all(file.get(), piece, draft);
    if (fsync(file.get()) != 0) fail_errno("write", draft);
  }

  Path top_;
};

}  // namespace

std::unique_ptr<PlaceObjects> folder_objects(const Path& folder) {
  return std::make_unique<FolderObjects>(folder);
}

}  // namespace sweepd
