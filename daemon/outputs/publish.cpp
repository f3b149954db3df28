#include "daemon/outputs/publish.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <fcntl.h>
#include <unistd.h>
#include <cstdio>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "envmgr/backend.hpp"
#include "envmgr/cache/manifest.hpp"
#include "results/formats/result_file.hpp"

namespace sweepd {
namespace {

/// One name in a folder, however odd the text. Different texts give different names.
std::string as_file_name(const std::string& text) {
  constexpr std::size_t kLongest = 240;
  std::string name;
  for (const char c : text)
    name += c == '/' || c == '%' || is_control(c) ? formatted("%{:02X}", static_cast<unsigned char>(c))
                                                  : std::string(1, c);
  if (name.size() <= kLongest) return name;
  return formatted("{}-{}{}", one_line(name, 180), hash_text(text).substr(0, 12),
                   Path(name.substr(name.size() - 12)).extension().string());
}

/// A copy, so that editing what was published cannot change what is stored. Links stay links.
void copy_entry(const Path& from, const Path& to, const struct stat& status) {
  if (S_ISDIR(status.st_mode)) make_directories(to);
  if (S_ISLNK(status.st_mode)) std::filesystem::copy_symlink(from, to);
  if (S_ISREG(status.st_mode)) {
    FileStamp stamp = stamp_of(status);
    stamp.mode &= 0777;
    copy_stamped(from, to, stamp);
  }
}

void copy_as_tree(const PublishedTask& task, Path folder) {
  for (const std::string& part : task.parts) folder /= as_file_name(part);
  make_directories(folder);
  walk_tree(task.output, [&](const std::string& path, const struct stat& status) {
    copy_entry(task.output / path, folder / path, status);
    return true;
  });
}

void copy_flat(const PublishedTask& task, const Path& folder) {
  walk_tree(task.output, [&](const std::string& path, const struct stat& status) {
    if (S_ISDIR(status.st_mode) || !is_wanted_result(task.patterns, path)) return true;
    const Path name = as_file_name(join(task.parts, "_") + "_" + replace_all(path, "/", "_"));
    Path target = folder / name;
    for (int copy = 2; std::filesystem::exists(std::filesystem::symlink_status(target)); ++copy) {
      target = folder / formatted("{}-{}{}", name.stem().string(), copy, name.extension().string());
    }
    copy_entry(task.output / path, target, status);
    return true;
  });
}

/// A copy that took the reserve would hold the next run.
void require_room(const PublishRequest& request, const Path& folder) {
  Bytes needed = 0;
  for (const PublishedTask& task : request.tasks)
    walk_tree(task.output, [&](const std::string& path, const struct stat& status) {
      if (S_ISREG(status.st_mode) &&
          (request.style == Publish::kTree || is_wanted_result(task.patterns, path)))
        needed += bytes_on_disk(status);
      return true;
    });
  const auto free = free_space(folder);
  if (needed > kMiB && free && *free < needed + request.reserve)
    fail(Fault::kNoSpace, "they take {}, the disk has {} free, and limits.min_free_disk is {}",
         format_size(needed), format_size(*free), format_size(request.reserve));
}

PublishedLayout layout_of(const PublishRequest& request) {
  PublishedLayout layout = request.layout;
  for (std::size_t at = 0; at < layout.launches.size(); ++at) {
    std::string& start = layout.launches[at].start;
    for (const std::string& part : request.tasks.at(at).parts)
      start += as_file_name(part) + (request.style == Publish::kTree ? "/" : "_");
  }
  return layout;
}

void fill(const PublishRequest& request, const Path& folder) {
  const bool is_tree = request.style == Publish::kTree;
  make_directories(folder);
  require_room(request, folder);
  write_file(folder / kTokenFile, request.token + dump_json(layout_of(request)) + "\n");
  for (const PublishedTask& task : request.tasks) {
    if (is_tree) {
      copy_as_tree(task, folder);
    } else {
      copy_flat(task, folder);
    }
  }
  for (const auto& [config, lock] : request.locks) {
    const LockFile file =
        backend_for(config, lock.project).lock_file(recipe_for(request.recipe, config), config, lock);
    const Path home = is_tree ? folder / as_file_name(config.name) : folder;
    make_directories(home);
    write_file(home / as_file_name(config.name + ".lock" + file.extension), file.text);
  }
  for (const auto& [name, text] : request.files) {
    if (!is_present(folder / name)) write_file(folder / name, text);
  }
}

}  // namespace

// Filled under a hidden name and then renamed, so a folder that has its label is complete.
std::string publish(const PublishRequest& request) {
  std::error_code ignored;
  try {
    remove_tree(request.scratch);
  } catch (const Error&) {
    // What a job left there may not be ours to delete; gc tries again.
  }
  if (request.style == Publish::kNone) return {};
  const Path results = request.home / "results";
  // A cancel and the scheduler may both be ending the run. A file server may have no such locks.
  const Fd turn = try_open_file(request.outputs, O_RDONLY | O_DIRECTORY);
  if (turn) flock(turn.get(), LOCK_EX);
  const Path draft = results / (".draft-" + hash_text(request.token).substr(0, 12));
  for (int copy = 1;; ++copy) {
    Path folder = results / (copy == 1 ? request.label : formatted("{}-{}", request.label, copy));
    if (read_file_if_present(folder / kTokenFile).value_or("").starts_with(request.token)) return folder;
    if (std::filesystem::exists(std::filesystem::symlink_status(folder, ignored))) continue;
    try {
      remove_tree(draft);
      fill(request, draft);
      sync_tree(draft);
      std::filesystem::rename(draft, folder);  // Fails if someone has filled that name meanwhile.
    } catch (const std::exception&) {
      std::filesystem::remove_all(draft, ignored);
      throw;
    }
    for (const Path& above : {results, request.home}) sync_path(above);
    return folder;
  }
}

}  // namespace sweepd
