#include <unistd.h>

#include "base/files.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "daemon/remote/agent.hpp"
#include "daemon/remote/far_host.hpp"
#include "daemon/remote/feature.hpp"
#include "daemon/remote/messages.hpp"
#include "daemon/run_cli/presenter.hpp"

namespace sweepd {
namespace {

class OtherHosts : public Presenter, public HostFinder {
 public:
  Relay& reach(const Session& session) override {
    return far_ ? *far_ : far_.emplace(session.host, session.socket);
  }

  // These look at the machine that they run on, open a shell in it, or listen on it.
  void hand_over_if_needed(const Session& session, const Strings& words) override {
    if (!is_one_of(session.command, {"doctor", "env shell", "dashboard"})) return;
    const std::string program = FarHost(session.host, session.socket).program();
    if (session.command == "dashboard")
      tell(formatted("It listens on {0}. 'ssh -L PORT:127.0.0.1:PORT {0}' brings it to your browser.",
                     session.host));
    // Without a terminal, a dashboard would outlive the connection.
    const bool is_on_terminal = isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1;
    become_ssh(session.host, program, words,
               session.command == "dashboard" || (session.command == "env shell" && is_on_terminal));
  }

  void conclude(Session& /*session*/, RunView& run, Presentation& /*shown*/) override {
    if (!far_ || !run.published) return;
    try {
      run.published = far_->bring_back(*run.published);
    } catch (const std::exception& error) {
      if (fault_of(error) == Fault::kUnreachable) throw;
      tell(formatted("warning: cannot bring back {}: {}", *run.published, error.what()));
    }
  }

 private:
  std::optional<FarHost> far_;
};

/// ssh runs a command without the start-up files in which installers put their tools on PATH.
void add_usual_folders_to_path() {
  const Variables own = own_variables();
  Strings path = split(value_or(own, "PATH", kDefaultPath), ':');
  for (const char* usual :
       {".local/bin", ".pixi/bin", ".cargo/bin", "miniforge3/condabin", "miniconda3/condabin",
        "anaconda3/condabin", "/opt/conda/condabin", "/usr/local/cuda/bin"}) {
    const Path folder = Path(value_or(own, "HOME", "/")) / usual;
    if (is_folder(folder) && !is_listed(path, folder.native())) path.push_back(folder);
  }
  setenv("PATH", join(path, ":").c_str(), 1);
}

}  // namespace

void add_remote_presenter(Presenters& presenters) { presenters.add<OtherHosts>(); }

int run_on_any_host(CommandLine& line, const Presenters& presenters, const Strings& words) {
  if (words.empty() || words.front() != kForLaptop) return line.run(words, &presenters.get<OtherHosts>());
  add_usual_folders_to_path();
  return words.size() == 1 ? serve_laptop() : line.run(split(from_base64(words[1]), '\0'), nullptr);
}

}  // namespace sweepd
