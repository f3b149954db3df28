#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "daemon/worker/operations.hpp"
#include "envmgr/lock_file.hpp"
#include "envmgr/manifest.hpp"
#include "results/report/page.hpp"
#include "results/result_file.hpp"

namespace sweepd {
namespace {

constexpr const char* kTokenFile = ".sweepd-run";
constexpr const char* kReportFile = "report.html";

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

void fill(const PublishRequest& request, const Path& folder) {
  const bool is_tree = request.style == Publish::kTree;
  make_directories(folder);
  write_file(folder / kTokenFile, request.token);
  for (const PublishedTask& task : request.tasks)
    is_tree ? copy_as_tree(task, folder) : copy_flat(task, folder);
  for (const auto& [config, lock] : request.locks) {
    const LockFile file = write_lock_file(request.recipe, config, lock);
    const Path home = is_tree ? folder / as_file_name(config.name) : folder;
    make_directories(home);
    write_file(home / as_file_name(config.name + ".lock" + file.extension), file.text);
  }
  if (!request.report.empty() && !is_present(folder / kReportFile))
    write_file(folder / kReportFile, report_page(request.report));
}

}  // namespace

Path publish_bisection(const BisectionFiles& files) {
  Path folder = files.directory / files.label;
  for (int copy = 2; read_file_if_present(folder / kTokenFile) != files.token &&
                     (is_present(folder / "result.json") || (is_present(folder) && !is_folder(folder)));
       ++copy)
    folder = files.directory / formatted("{}-{}", files.label, copy);
  make_directories(folder);
  write_file(folder / kTokenFile, files.token);
  replace_file(folder / "report.md", files.report, Durability::kCached);
  if (!files.report_data.empty())
    replace_file(folder / kReportFile, report_page(files.report_data), Durability::kCached);
  replace_file(folder / "result.json", files.result, Durability::kOnDisk);
  const Path link = files.directory / ".result.json.new";
  std::filesystem::remove(link);
  std::filesystem::create_symlink(folder / "result.json", link);
  std::filesystem::rename(link, files.directory / "result.json");

  const Path issue = files.directory / "gh-issue.md";
  const std::string mark = formatted("<!-- sweepd bisection {} -->", hash_text(files.token).substr(0, 16));
  const auto text = read_file_if_present(issue);
  if (!text || files.is_cancelled || contains(*text, mark)) return folder;
  const std::string workflow = files.ci_url.empty() ? "" : "Bisection workflow link: " + files.ci_url + "\n";
  replace_file(issue,
               formatted("{}\n{}\n{}\nResult json: \n```\n{}\n```\n{}", *text, mark, files.report,
                         files.result, workflow),
               Durability::kOnDisk);
  return folder;
}

// Filled under a hidden name and then renamed, so a folder that has its label is complete.
Path publish(const PublishRequest& request) {
  std::error_code ignored;  // What a job left there may not be ours to delete; gc tries again.
  std::filesystem::remove_all(request.scratch, ignored);
  if (request.style == Publish::kNone) return {};
  const Path results = request.recipe.sweep_dir / "results";
  const Path draft = results / (".draft-" + hash_text(request.token).substr(0, 12));
  for (int copy = 1;; ++copy) {
    Path folder = results / (copy == 1 ? request.label : formatted("{}-{}", request.label, copy));
    if (read_file_if_present(folder / kTokenFile) == request.token) return folder;
    if (std::filesystem::exists(std::filesystem::symlink_status(folder, ignored))) continue;
    try {
      remove_tree(draft);
      fill(request, draft);
      std::filesystem::rename(draft, folder);  // Fails if someone has filled that name meanwhile.
    } catch (const std::exception&) {
      std::filesystem::remove_all(draft, ignored);
      throw;
    }
    return folder;
  }
}

}  // namespace sweepd
