#include "daemon/remote/installing.hpp"

#include <fcntl.h>
#include <sys/utsname.h>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/remote/messages.hpp"
#include "daemon/remote/ssh.hpp"
#include "results/answers/content_hash.hpp"

namespace sweepd {
namespace {

constexpr const char* kHowToGetPortable =
    "install sweepd on it, or set SWEEPD_TARBALL to a tarball that scripts/package has made for it";

/// Runs a script that prints one line, and gives that. The user's own start-up files may print more before
/// it.
std::string ask_shell(SshChannel& shell, const std::string& script) {
  constexpr std::string_view kOpening = "sweepd-says ";
  shell.write(formatted("printf '\\n{}%s\\n' \"$( ({}) </dev/null 2>&1 | tail -n 1)\"\n", kOpening, script));
  for (;;) {
    if (const std::string line = shell.read_line(); line.starts_with(kOpening))
      return line.substr(kOpening.size());
  }
}

/// The programs to copy: a tarball that the user has named, or else those that this process came with.
class OwnRelease {
 public:
  OwnRelease() : tarball_(value_or(own_variables(), "SWEEPD_TARBALL")) {
    if (!tarball_.empty()) {
      files_ = {std::filesystem::absolute(tarball_)};
      return;
    }
    for (const char* name : {"sweepctl", "sweepd", "sweepd-dashboard", "sweepd-node", "sweepd-supervisor",
                             "sweepd-transfer", "sweepd-worker"})
      files_.push_back(own_program(name));
  }

  [[nodiscard]] bool is_for_any_processor() const { return !tarball_.empty(); }

  /// Two builds may have the same version.
  [[nodiscard]] std::string name() const {
    std::string hashes;
    for (const Path& file : files_)
      hashes += content_hash("", open_regular_file(file, kGiB).get(), 0, std::filesystem::file_size(file));
    return SWEEPD_VERSION "-" + content_hash(hashes).substr(0, 12);
  }

  /// With the options of tar that unpack it.
  [[nodiscard]] std::pair<std::string, const char*> archive() const {
    if (!tarball_.empty()) return {read_file(tarball_), "--strip-components=1 -xzf"};
    const Path top = files_.front().parent_path().parent_path();
    const std::optional<Path> tar = find_program("tar", value_or(own_variables(), "PATH", kDefaultPath));
    if (!tar) fail(Fault::kFailure, "copying sweepd needs tar, which is not on PATH; install it");
    Strings argv{*tar, "--dereference", "-cf", "-"};
    for (const Path& file : files_) argv.push_back(file.lexically_relative(top));
    if (is_folder(top / "lib/sweepd")) argv.emplace_back("lib/sweepd");
    CommandResult packed = run_command({.argv = argv, .directory = top, .capture = true});
    if (!packed.ok()) fail(Fault::kFailure, "cannot pack {}: {}", top.string(), last_line(packed.messages));
    return {std::move(packed.out), "-xf"};
  }

 private:
  Path tarball_;
  std::vector<Path> files_;
};

void require_same_processor(SshChannel& shell, const std::string& host) {
  utsname own{};
  uname(&own);
  const std::string system = ask_shell(shell, "uname -sm");
  if (system != formatted("Linux {}", own.machine))
    fail(Fault::kUnreachable, "{} has no sweepd, and is {}, where this build for {} does not run; {}", host,
         one_line(system, 80), own.machine, kHowToGetPortable);
}

// Under a hidden name until it is whole and known to start. Copies that nobody has used for a month go.
void copy_release(SshChannel& shell, const std::string& host, const OwnRelease& release, const Path& folder) {
  const auto [archive, options] = release.archive();
  tell(formatted("{} has no sweepd, so {} of it go to {} there.", host, format_size(archive.size()),
                 folder.string()));
  const std::string script = formatted(
      R"sh(cache={0}; draft="$cache/.draft-$$"; (umask 077; mkdir -p "$draft"); echo sweepd-ready; )sh"
      R"sh(problem=$(head -c {1} | {{ tar -C "$draft" --no-same-owner {2} - 2>&1 >/dev/null | grep .; cat >/dev/null; }}))sh"
      "\n",
      in_single_quotes(folder.parent_path().string()), archive.size(), options);
  shell.write(script);
  while (shell.read_line() != "sweepd-ready") continue;
  shell.write(archive);
  const std::string problem = ask_shell(
      shell,
      formatted(
          R"sh(trap 'rm -rf "$draft"' EXIT; [ -z "$problem" ] || {{ echo "$problem" | head -n 1; exit; }}; )sh"
          R"sh(for program in "$draft"/bin/* "$draft"/libexec/sweepd/*; do )sh"
          R"sh(said=$([ ! -e "$program" ] || "$program" --version 2>&1); case $?:$said in 12[67]:* | *"not found"*) echo "$said" | head -n 1; exit;; esac; done; )sh"
          R"sh([ -x "$draft/bin/sweepctl" ] || {{ echo "it has no bin/sweepctl"; exit; }}; mv -T "$draft" {0} 2>/dev/null; )sh"
          R"sh(find "$cache" -mindepth 1 -maxdepth 1 -mtime +30 ! -path {0} -exec rm -rf {{}} +)sh",
          in_single_quotes(folder.string())));
  if (!problem.empty())
    fail(Fault::kUnreachable,
         "this build of sweepd cannot be set up on {} ({}); use the wheel or the tarball here, or {}", host,
         one_line(problem, 300), kHowToGetPortable);
}

std::string provide_program(SshChannel& shell, const std::string& host) {
  // A command's PATH lacks what a login would add.
  std::string installed =
      ask_shell(shell, R"sh(PATH=$PATH:$HOME/.local/bin:/usr/local/bin; command -v sweepctl)sh");
  if (!installed.empty()) return installed;
  const OwnRelease release;
  const Path folder = Path(ask_shell(shell, R"sh(echo "${XDG_CACHE_HOME:-$HOME/.cache}")sh")) /
                      "sweepd/programs" / release.name();
  const std::string is_there =
      formatted("[ -x {0}/bin/sweepctl ] && touch {0} && echo yes", in_single_quotes(folder.string()));
  if (ask_shell(shell, is_there) != "yes") {
    if (!release.is_for_any_processor()) require_same_processor(shell, host);
    copy_release(shell, host, release, folder);
  }
  return folder / "bin/sweepctl";
}

[[noreturn]] void refuse_release(const std::string& host, const std::string& program,
                                 const std::string& version) {
  fail(Fault::kUnreachable,
       "{} has {} as {}, which does not match this sweepctl {}; install the same release on both", host,
       version == "sweepctl " SWEEPD_VERSION ? "another build" : one_line(version, 200), program,
       SWEEPD_VERSION);
}

}  // namespace

std::string start_agent(SshChannel& shell, const std::string& host) {
  std::string program = provide_program(shell, host);
  const std::string version = ask_shell(shell, in_single_quotes(program) + " --version");
  if (version != "sweepctl " SWEEPD_VERSION) refuse_release(host, program, version);
  shell.write(formatted("{} {} 2>/dev/null || echo sweepd-agent failed; exit\n", in_single_quotes(program),
                        kForLaptop));
  std::string line;
  while (!line.starts_with("sweepd-agent ")) line = shell.read_line();
  if (line != agent_greeting()) refuse_release(host, program, version);
  return program;
}

}  // namespace sweepd
