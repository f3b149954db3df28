#include "daemon/import/gather.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "base/units.hpp"
#include "base/zip_reader.hpp"
#include "daemon/import/published_folder.hpp"
#include "results/formats/formats.hpp"
#include "results/formats/result_file.hpp"
#include "results/formats/side_files.hpp"

namespace sweepd {
namespace {

/// CI wraps an uploaded zip in another.
constexpr int kDeepestArchive = 2;

bool has_zip_name(const Path& name) { return lowercase(name.extension().string()) == ".zip"; }

/// What a Mac or an editor leaves beside a file.
bool is_litter(const std::string& path) {
  const std::string name = Path(path).filename();
  return name.starts_with('.') || name.starts_with("~$") || contains(path, "__MACOSX/");
}

bool is_worth_importing(const std::string& path) {
  return (is_result_file_name(path) || has_zip_name(path)) && !is_litter(path);
}

bool is_worth_a_look(const std::string& path) { return may_hold_printed_results(path) && !is_litter(path); }

/// How much of a file it takes to tell a published folder, and its layout.
Bytes part_worth_reading(const Path& name) {
  if (name.filename() == kTokenFile) return kMaxResultFileSize;
  return name.filename() == "report.html" ? 4 * kKiB : 0;
}

class Gatherer {
 public:
  Gatherer(Path into, bool only_tables) : into_(std::move(into)), only_tables_(only_tables) {
    make_directories(into_, 0700);
  }

  void add_path(const Path& path) {
    if (!is_present(path)) reject({path}, "cannot be read: {}", errno_text(errno));
    if (!is_folder(path)) return add_file(path);
    if (access(path.c_str(), R_OK | X_OK) != 0) reject({path}, "cannot be read: {}", errno_text(errno));
    Strings found;
    Strings all;
    walk_tree(path, [&](const std::string& relative, const struct stat& status) {
      if (!S_ISDIR(status.st_mode)) all.push_back(relative);
      if (!S_ISDIR(status.st_mode) && (is_worth_importing(relative) ||
                                       (is_worth_a_look(relative) && is_log_with_results(path / relative))))
        found.push_back(relative);
      require_room(found.size());
      return true;
    });
    std::sort(found.begin(), found.end(), natural_less);
    note_published(path.string() + "/", all, [&](const std::string& name) {
      const Fd file = try_open_file(path / name, O_RDONLY | O_NONBLOCK);
      return file && std::filesystem::is_regular_file(path / name)
                 ? read_up_to(file.get(), part_worth_reading(name), name)
                 : "";
    });
    const auto side_files = side_files_among(found);
    for (const std::string& relative : found) {
      if (!side_files.contains(relative) || side_files.at(relative).is_belied_by(path / relative))
        add_file(path / relative, path);
    }
  }

  GatheredFiles gathered;

 private:
  using Source = std::function<std::size_t(char*, std::size_t)>;

  static void require_room(std::size_t files) {
    if (files > kMaxImportedFiles)
      fail(Fault::kInput, "there are more files than the limit of {} for one import; split it",
           kMaxImportedFiles);
  }

  /// Finds the published folders among the files of a folder or an archive, whose origins all start with
  /// `opening`.
  void note_published(const std::string& opening, const Strings& names,
                      const std::function<std::string(const std::string&)>& read_start) {
    for (const std::string& name : names) {
      const std::string last = Path(name).filename();
      const std::string top = name.substr(0, name.size() - last.size());
      if (part_worth_reading(name) == 0 || published_.contains(opening + top)) continue;
      Strings below;
      for (const std::string& other : names) {
        if (other.starts_with(top)) below.push_back(other.substr(top.size()));
      }
      const std::string mark = is_listed(below, kTokenFile) ? read_start(top + kTokenFile) : "";
      if (mark.empty() && (last == kTokenFile || !opens_as_report(read_start(name)))) continue;
      try {
        const PublishedFolder folder(below, mark);
        if (folder.is_published()) published_.emplace(opening + top, folder);
        if (folder.is_ambiguous()) gathered.ambiguous = opening + top;
      } catch (const std::exception&) {
        reject({opening + top + kTokenFile}, "is damaged; remove it, and import the folder again");
      }
    }
  }

  /// Where a file goes: into a new launch's folder, or that of the published launch that it is of.
  Path place_for(const std::string& origin, const Path& name) {
    for (const auto& [top, folder] : published_) {
      const auto found = origin.starts_with(top) ? folder.launch_of(origin.substr(top.size())) : std::nullopt;
      if (!found) continue;
      const auto& [launch, within] = *found;
      if (launch_folders_.empty())
        gathered.layout = {folder.layout().baseline, {}, folder.layout().rules, folder.layout().results};
      const auto [known, is_new] = launch_folders_.emplace(top + launch.start, gathered.launches.size());
      if (is_new)
        gathered.launches.push_back({top + launch.start.substr(0, launch.start.size() - 1), launch});
      const Path inner = Path(within).lexically_normal();
      return into_ / std::to_string(known->second) /
             (inner.is_absolute() || *inner.begin() == ".." ? inner.filename() : inner);
    }
    gathered.launches.push_back({origin});
    return into_ / std::to_string(gathered.launches.size() - 1) / name;
  }

  void add_file(const Path& path, const Path& within = {}) {
    const Fd file = try_open_file(path, O_RDONLY | O_NONBLOCK);
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) reject({path}, "cannot be read: {}", errno_text(errno));
    if (!S_ISREG(status.st_mode)) reject({path}, "is not a regular file");
    // The same launch twice would pass for two.
    if (!seen_.emplace(status.st_dev, status.st_ino).second) return;
    std::array<char, 4> magic{};
    const bool is_zip = pread(file.get(), magic.data(), magic.size(), 0) == 4 &&
                        std::string_view(magic.data(), 4) == "PK\3\4";
    if (is_zip || has_zip_name(path)) return add_zip(file, path, 1);
    if (static_cast<Bytes>(status.st_size) > kMaxResultFileSize) refuse_size(path);
    keep(path, name_for_reading(path, within), [&](char* buffer, std::size_t size) {
      const ssize_t count = read(file.get(), buffer, size);
      if (count < 0) fail_errno("read", path);
      return static_cast<std::size_t>(count);
    });
  }

  void add_zip(const Fd& file, const std::string& origin, int depth) {
    // Counted first, since listing is far quicker than copying.
    std::size_t count = files_;
    Strings names;
    Strings all;
    StringMap marks;
    for (ZipReader listing(file.get(), origin); const auto name = listing.next();) {
      all.push_back(replace_all(*name, "\\", "/"));
      if (part_worth_reading(all.back()) > 0)
        marks[all.back()] =
            start_of([&](char* buffer, std::size_t size) { return listing.read(buffer, size); },
                     part_worth_reading(all.back()));
      if (is_worth_importing(*name) && (!only_tables_ || name->ends_with(".csv"))) {
        require_room(++count);
        names.push_back(replace_all(*name, "\\", "/"));
      }
    }
    note_published(origin + ":", all, [&](const std::string& name) { return value_or(marks, name); });
    const auto side_files = side_files_among(names);
    lseek(file.get(), 0, SEEK_SET);
    ZipReader zip(file.get(), origin);
    const Source entry = [&](char* buffer, std::size_t size) { return zip.read(buffer, size); };
    while (const auto stored = zip.next()) {
      const std::string name = replace_all(*stored, "\\", "/");
      const std::string inner_origin = formatted("{}:{}", origin, name);
      if (is_worth_a_look(name) && !only_tables_)
        keep_if_results(inner_origin, name_for_reading(name, "."), entry);
      if (!is_worth_importing(name)) continue;
      if (side_files.contains(name)) {
        const std::string start = start_of(entry, SideFile::kLargestChecked + 1);
        if (side_files.at(name).is_belied_by(name, decode_text(start)))
          keep(inner_origin, name_for_reading(name, "."), entry, start);
        continue;
      }
      if (!has_zip_name(name)) {
        if (!only_tables_ || name.ends_with(".csv")) keep(inner_origin, name_for_reading(name, "."), entry);
      } else if (depth < kDeepestArchive) {
        const Fd inner = open_file(into_, O_TMPFILE | O_RDWR, 0600);
        copy(entry, inner, inner_origin, kMaxImportedSize);
        lseek(inner.get(), 0, SEEK_SET);
        add_zip(inner, inner_origin, depth + 1);
      }
    }
  }

  /// At least that much, if there is as much.
  static std::string start_of(const Source& source, Bytes size) {
    std::string start;
    std::vector<char> buffer(64 * kKiB);
    for (std::size_t count = 0; start.size() < size && (count = source(buffer.data(), buffer.size())) > 0;)
      start.append(buffer.data(), count);
    return start;
  }

  void keep_if_results(const std::string& origin, const Path& name, const Source& source) {
    const std::string start = start_of(source, kLookedAtForResults);
    if (shows_printed_results(start)) keep(origin, name, source, start);
  }

  void keep(const std::string& origin, const Path& name, const Source& source, std::string_view start = {}) {
    require_room(++files_);
    const Path path = place_for(origin, name);
    make_directories(path.parent_path(), 0700);
    const Fd file = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
    write_all(file.get(), start, origin);
    total_ += start.size();
    copy(source, file, origin, kMaxResultFileSize);
  }

  void copy(const Source& source, const Fd& target, const std::string& origin, Bytes limit) {
    std::vector<char> buffer(256 * kKiB);
    Bytes size = 0;
    while (const std::size_t count = source(buffer.data(), buffer.size())) {
      total_ += count;
      if (total_ > kMaxImportedSize)
        fail(Fault::kInput, "the files pass the limit of {} for one import; split it",
             format_size(kMaxImportedSize));
      size += count;
      if (size > limit) refuse_size(origin);
      write_all(target.get(), {buffer.data(), count}, origin);
    }
  }

  [[noreturn]] static void refuse_size(const std::string& origin) {
    reject({origin}, "is larger than the limit of {}; split it", format_size(kMaxResultFileSize));
  }

  Path into_;
  bool only_tables_;
  Bytes total_ = 0;
  std::size_t files_ = 0;
  std::map<std::string, PublishedFolder> published_;   ///< By how the origins of their files start.
  std::map<std::string, std::size_t> launch_folders_;  ///< Likewise.
  std::set<std::pair<dev_t, ino_t>> seen_;
};

}  // namespace

GatheredFiles gather_result_files(const std::vector<Path>& paths, const Path& into, bool only_tables) {
  Gatherer gatherer(into, only_tables);
  const auto side_files = side_files_among({paths.begin(), paths.end()});
  for (const Path& path : paths) {
    if (!side_files.contains(path) || side_files.at(path).is_belied_by(path)) gatherer.add_path(path);
  }
  return gatherer.gathered;
}

}  // namespace sweepd
