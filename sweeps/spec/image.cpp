#include "sweeps/spec/image.hpp"

#include <linux/capability.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

bool is_made_of(std::string_view text, std::string_view signs) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return is_alphanumeric(c) || signs.find(c) != std::string_view::npos;
  });
}

/// `--bind` cannot take a comma or a colon; this form is a line of CSV.
std::string mount_option(const Mount& mount) {
  const auto field = [](const char* key, const Path& path) {
    return formatted(R"("{}={}")", key, replace_all(path.string(), "\"", "\"\""));
  };
  return formatted("--mount=type=bind,{},{}{}", field("source", mount.source),
                   field("destination", mount.target), mount.is_read_only ? ",ro" : "");
}

/// Apptainer makes the places to mount on in the image, but not in a folder that is itself mounted.
void make_mount_point(const Mount& mount, const Path& folder, const Path& its_source) {
  if (!is_within(mount.target, folder)) return;
  const Path point = its_source / mount.target.lexically_relative(folder);
  make_directories(is_folder(mount.source) ? point : point.parent_path());
  if (!is_present(point)) write_file(point, "");
}

Strings gpu_options(const Variables& variables) {
  Strings options;
  if (!value_or(variables, "CUDA_VISIBLE_DEVICES").empty() || is_present("/dev/nvidiactl"))
    options.emplace_back("--nv");
  if (is_present("/dev/kfd")) options.emplace_back("--rocm");
  return options;
}

/// As root, Apptainer asks for every capability, and fails if one is missing, as under the systemd unit or in
/// a container. So root gets those that it has, of the ones that files, profilers and pinned memory call for.
Strings privilege_options() {
  static const std::map<int, const char*> useful{
      {CAP_CHOWN, "CAP_CHOWN"},           {CAP_DAC_OVERRIDE, "CAP_DAC_OVERRIDE"},
      {CAP_FOWNER, "CAP_FOWNER"},         {CAP_IPC_LOCK, "CAP_IPC_LOCK"},
      {CAP_SYS_PTRACE, "CAP_SYS_PTRACE"}, {CAP_SYS_ADMIN, "CAP_SYS_ADMIN"},
      {CAP_SYS_NICE, "CAP_SYS_NICE"}};
  if (geteuid() != 0) return {};
  Strings options{"--no-privs"};
  Strings held;
  for (const auto& [capability, name] : useful) {
    if (has_capability(capability)) held.emplace_back(name);
  }
  if (!held.empty()) options.push_back("--add-caps=" + join(held, ","));
  return options;
}

/// The empty home would hide what an image has installed in that folder, such as /root/miniconda3. Its caches
/// and settings stay hidden, since programs expect to write those.
std::vector<Mount> show_images_home(const Path& root, const Mount& home) {
  const Path own = root / home.target.relative_path();
  std::vector<Mount> mounts;
  if (std::filesystem::weakly_canonical(own) !=
      std::filesystem::weakly_canonical(root) / home.target.relative_path())
    return mounts;  // A link would be followed on the host.
  for (const std::string& name : list_folder(own)) {
    if (is_one_of(name, {".cache", ".config"})) continue;
    if (std::filesystem::is_symlink(own / name)) {
      std::error_code is_there_already;
      std::filesystem::copy_symlink(own / name, home.source / name, is_there_already);
    } else {
      mounts.push_back({own / name, home.target / name, true});
    }
  }
  return mounts;
}

}  // namespace

SWEEPD_DEFINE_JSON(Mount, source, target, is_read_only);
SWEEPD_DEFINE_JSON(ImageEntry, apptainer, root, mounts, withheld);

bool RegistryImage::is_on_loopback() const {
  const std::string host = registry.substr(0, registry.find(':'));
  return host == "localhost" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
}

std::optional<RegistryImage> registry_image(std::string_view name) {
  constexpr std::string_view kScheme = "docker://";
  if (!name.starts_with(kScheme)) return std::nullopt;
  name.remove_prefix(kScheme.size());
  RegistryImage image{.tag = "latest"};
  const auto take_end = [&](std::size_t at, std::string& part) {
    if (at == std::string_view::npos) return;
    part = name.substr(at + 1);
    name = name.substr(0, at);
  };
  take_end(name.rfind("@sha256:"), image.digest);
  if (const auto at = name.rfind('@'); at != std::string_view::npos) {
    image.login = name.substr(0, at);
    name.remove_prefix(at + 1);
  }
  take_end(name.find(':', name.rfind('/') + 1), image.tag);
  const auto first = name.substr(0, name.find('/'));
  const bool has_registry =
      first.size() < name.size() && (contains_any(first, {".", ":"}) || first == "localhost");
  image.registry = has_registry ? first : "docker.io";
  image.repository = name.substr(has_registry ? first.size() + 1 : 0);
  const bool is_sound = is_made_of(image.registry, ".-:") && is_made_of(image.repository, "._-/") &&
                        !contains(image.repository, "..") && is_made_of(image.tag, "._-") &&
                        (image.digest.empty() || is_made_of(image.digest, ":"));
  if (image.registry == "docker.io" && !contains(image.repository, "/"))
    image.repository.insert(0, "library/");
  return is_sound ? std::optional(image) : std::nullopt;
}

Path image_file(std::string_view name) {
  if (name.starts_with("oci-archive:") || name.starts_with("docker-archive:"))
    return name.substr(name.find(':') + 1);
  return name.ends_with(".sif") && !contains(name, "://") ? name : "";
}

Variables apptainer_variables(const Path& apptainer, const Variables& variables) {
  Variables own = variables;
  std::erase_if(own, [](const auto& entry) { return !is_one_of(entry.first, {"HOME", "USER", "TMPDIR"}); });
  own["PATH"] = std::filesystem::weakly_canonical(apptainer).parent_path().string() + ":" +
                value_or(variables, "PATH", "/usr/bin:/bin") + ":/usr/sbin:/sbin";
  return own;
}

void ImageEntry::enter(Strings& argv, Variables& variables, const Path& workdir, const Path& temp) const {
  Mount home{temp / ".home", value_or(variables, "HOME")};
  if (!home.target.is_absolute() || is_one_of(home.target.string(), {"/", "/tmp"}))
    home.target = "/tmp/.home";
  make_directories(home.source);
  make_mount_point(home, "/tmp", temp);
  // It stays in the host's namespace of processes, so that they can be watched and ended.
  Strings entry{apptainer,
                "--quiet",
                "exec",
                "--cleanenv",
                "--no-eval",
                "--no-mount=cwd,tmp,hostfs",
                "--pwd=" + workdir.string(),
                formatted("--home={}:{}", home.source.string(), home.target.string()),
                mount_option({temp, "/tmp"}),
                mount_option({temp, "/var/tmp"})};
  append(entry, gpu_options(variables));
  append(entry, privilege_options());
  std::map<Path, Mount> in_order;  // A folder comes before those within it.
  for (const Mount& mount : mounts) in_order.emplace(mount.target, mount);
  const auto holds_workdir = [&](const Mount& mount) { return is_within(workdir, mount.target); };
  if (workdir != "/" && std::ranges::none_of(mounts, holds_workdir))
    in_order.emplace(workdir, Mount{workdir, workdir});
  for (const Mount& mount : show_images_home(root, home)) {
    // Nothing could be mounted within it, as it is read-only.
    const auto next = in_order.lower_bound(mount.target);
    if (next == in_order.end() || !is_within(next->first, mount.target))
      in_order.emplace(mount.target, mount);
  }
  for (const auto& [target, mount] : in_order) {
    make_mount_point(mount, home.target, home.source);
    for (const char* folder : {"/tmp", "/var/tmp"}) make_mount_point(mount, folder, temp);
    entry.push_back(mount_option(mount));
  }
  entry.push_back(root);
  argv.insert(argv.begin(), entry.begin(), entry.end());

  Variables outside = apptainer_variables(apptainer, variables);
  outside["TMPDIR"] = temp;
  variables["TMPDIR"] = "/tmp";
  for (const auto& [name, value] : variables) {
    if (name != "HOME" && !is_listed(withheld, name)) outside["APPTAINERENV_" + name] = value;
  }
  variables = outside;
}

}  // namespace sweepd
