#include "envmgr/compiler_cache.hpp"

#include <sys/utsname.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

/// Only those that exist, or a build would choose a compiler that does not.
Strings compilers_on(const Variables& variables) {
  utsname host{};
  uname(&host);
  const std::string triple = formatted("{}-linux-gnu-", static_cast<const char*>(host.machine));
  Strings names{"cc",
                "c++",
                "gcc",
                "g++",
                "clang",
                "clang++",
                triple + "gcc",
                triple + "g++",
                value_or(variables, "CC"),
                value_or(variables, "CXX")};
  std::erase_if(names, [&](const std::string& name) {
    return name.empty() || name == "ccache" || contains(name, "/") ||
           !find_program(name, value_or(variables, "PATH"));
  });
  return names;
}

}  // namespace

bool use_compiler_cache(Workshop& workshop, const Path& home, Variables& variables) {
  const auto ccache = workshop.find_tool("ccache");
  if (!ccache) return false;
  const Strings compilers = compilers_on(variables);
  // Not with the cached objects, which may be evicted while a build folder still names these.
  const Path links = workshop.cache.support() / ("ccache-" + workshop.cache.key_for({*ccache, compilers}));
  make_directories(links);
  for (const std::string& name : compilers) {
    std::error_code is_there;
    std::filesystem::create_symlink(*ccache, links / name, is_there);
  }
  variables["PATH"] = links.string() + ":" + variables["PATH"];
  // nvcc gets no link, since builds find the toolkit from where it is.
  variables.emplace("CMAKE_CUDA_COMPILER_LAUNCHER", *ccache);
  variables.emplace("CCACHE_DIR", workshop.cache.downloads("ccache"));
  // Direct mode misses a new header that hides an old one. This way, what counts is what the compiler reads.
  overlay(variables, {{"CCACHE_BASEDIR", home},
                      {"CCACHE_NOHASHDIR", "1"},
                      {"CCACHE_NODIRECT", "1"},
                      {"CCACHE_NODEPEND", "1"},
                      {"CCACHE_NOHARDLINK", "1"},
                      {"CCACHE_SLOPPINESS", ""}});
  return true;
}

}  // namespace sweepd
