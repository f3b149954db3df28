#include "sweeps/spec/lasting_files.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// A new file changes its folder, so the first few levels show nearly all, however large the tree.
bool has_changed_since(const Path& entry, std::int64_t since_ns) {
  constexpr std::ptrdiff_t kDeepest = 3;
  const auto own = status_of(entry);
  bool has_changed = own && changed_ns(*own) >= since_ns;
  walk_tree(entry, [&](const std::string& path, const struct stat& status) {
    has_changed |= changed_ns(status) >= since_ns;
    return !has_changed && std::ranges::count(path, '/') < kDeepest;
  });
  return has_changed;
}

}  // namespace

Path cache_home_in(const Variables& variables) {
  if (Path named = value_or(variables, "XDG_CACHE_HOME"); !named.empty()) return named;
  return variables.contains("HOME") ? Path(variables.at("HOME")) / ".cache" : Path();
}

const Strings& lasting_caches() {
  static const Strings names = split_words(
      "huggingface torch/hub vllm/assets whisper clip modelscope kagglehub llama.cpp openai pooch "
      "scikit-image "
      "instructlab ms-playwright pip uv pypoetry pdm pipenv virtualenv hatch pre-commit conda rattler yarn "
      "pnpm "
      "node node-gyp deno ccache sccache go-build bazel bazelisk zig vcpkg coursier matplotlib fontconfig");
  return names;
}

Strings caches_changed_since(const Path& cache_home, std::int64_t since_ns) {
  if (cache_home.empty()) return {};
  Strings names = list_folder(cache_home);
  std::erase_if(names, [&](const std::string& name) {
    return is_listed(lasting_caches(), name) || !has_changed_since(cache_home / name, since_ns);
  });
  return names;
}

bool is_preparing(const std::string& job, const Strings& later_jobs,
                  const std::set<std::string>& with_results) {
  if (with_results.contains(job) || later_jobs.empty()) return false;
  return std::ranges::any_of(later_jobs,
                             [&](const std::string& later) { return with_results.contains(later); }) ||
         has_any_word(words_of_name(job),
                      {"prep", "prepare", "setup", "build", "install", "download", "fetch"});
}

bool is_lock_file(std::string_view name) {
  return is_one_of(name,
                   {"Cargo.lock", "uv.lock", "pixi.lock", "poetry.lock", "package-lock.json", "go.sum"});
}

bool is_lasting_folder(std::string_view name) {
  return is_one_of(name, {"target",       "build",   "_build",        ".build",      "builddir",
                          "node_modules", "vendor",  ".venv",         "venv",        ".tox",
                          ".nox",         ".pixi",   ".asv",          ".eggs",       ".gradle",
                          ".zig-cache",   "zig-out", "dist-newstyle", ".stack-work", "__pycache__"}) ||
         name.starts_with("build-") || name.starts_with("cmake-build-") || name.starts_with("bazel-") ||
         name.ends_with(".egg-info");
}

}  // namespace sweepd
