#include "envmgr/venv/bytecode.hpp"

#include <future>
#include <set>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "envmgr/venv/distributions.hpp"

namespace sweepd {
namespace {

// What py_compile does, less the 20 ms that importing it takes. A full disk is the one error that counts.
constexpr const char* kCompileScript = R"(
import sys, posix, _frozen_importlib_external as external
for path in sys.stdin.buffer.read().split(b"\0"):
    path = path.decode(sys.getfilesystemencoding(), "surrogateescape")
    try:
        loader = external.SourceFileLoader("", path)
        status = posix.stat(path)
        code = loader.source_to_code(loader.get_data(path), path)
    except Exception:
        continue
    target = external.cache_from_source(path)
    try:
        posix.mkdir(target.rpartition("/")[0])
    except FileExistsError:
        pass
    external._write_atomic(target, external._code_to_timestamp_pyc(code, status.st_mtime, status.st_size))
)";

/// Starting a Python is worth it for about this many files.
constexpr std::size_t kSourcesPerProcess = 20;

}  // namespace

void compile_sources(const Path& prefix, const Strings& sources) {
  const Path python = prefix / "bin/python";
  if (sources.empty() || !is_present(python)) return;
  std::vector<Strings> shares(std::clamp<std::size_t>(sources.size() / kSourcesPerProcess, 1,
                                                      std::max(1U, std::thread::hardware_concurrency())));
  for (std::size_t index = 0; index < sources.size(); ++index)
    shares[index % shares.size()].push_back(sources[index]);
  std::vector<std::future<CommandResult>> compilers;
  compilers.reserve(shares.size());
  for (const Strings& share : shares) {
    const Command command{.argv = {python, "-I", "-S", "-Wignore", "-c", kCompileScript},
                          .input = join(share, {"\0", 1})};
    compilers.push_back(std::async(std::launch::async, run_command, command));
  }
  for (auto& compiler : compilers) {
    const CommandResult result = compiler.get();
    if (result.ok()) continue;
    if (contains(result.messages, "No space left"))
      fail(Fault::kNoSpace, "cannot compile bytecode: the disk is full");
    // The script leans on CPython's internals; the public tool is slower to start but always there.
    run_command(
        {.argv = {python, "-I", "-S", "-m", "compileall", "-qq", "-i", "-"}, .input = join(sources, "\n")});
    return;
  }
}

void compile_missing_bytecode(const Path& prefix, const Path& folder) {
  // "311" for lib/python3.11. A project's folder may hold bytecode of other versions.
  std::string version = site_packages(prefix).parent_path().filename();
  std::erase_if(version, [](char c) { return !is_digit(c); });
  std::set<std::string> sources;
  Strings compiled;
  walk_tree(folder, [&](const std::string& path, const struct stat& status) {
    if (path.ends_with(".py")) sources.insert(folder / path);
    if (path.ends_with(version + ".pyc")) compiled.push_back(source_of_bytecode(folder / path));
    return S_ISDIR(status.st_mode) && !path.starts_with('.') && !is_present(folder / path / "pyvenv.cfg");
  });
  for (const std::string& source : compiled) sources.erase(source);
  compile_sources(prefix, {sources.begin(), sources.end()});
}

std::string source_of_bytecode(const std::string& path) {
  constexpr std::string_view kFolder = "/__pycache__/";
  const std::size_t folder = path.rfind(kFolder);
  if (folder == std::string::npos || !path.ends_with(".pyc")) return "";
  const std::string name = path.substr(folder + kFolder.size());
  return formatted("{}/{}.py", path.substr(0, folder), name.substr(0, name.rfind('.', name.size() - 5)));
}

}  // namespace sweepd
