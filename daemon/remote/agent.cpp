#include "daemon/remote/agent.hpp"

#include <unistd.h>
#include <csignal>

#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/remote/fetching.hpp"
#include "daemon/remote/host_copy.hpp"

namespace sweepd {
namespace {

class Agent {
 public:
  void serve() {
    channel_.write("\n" + agent_greeting() + "\n");
    for (;;) {
      // An empty line abandons a request, and may come after its answer.
      const std::string line = channel_.read_line();
      if (line.empty()) continue;
      const Json asked = parse_json(line);
      try {
        answer(asked.at(0), asked.at(1));
      } catch (const ChannelClosed&) {
        throw;
      } catch (const std::exception& error) {
        channel_.write(encode_error(fault_of(error), error.what()));
        // Bytes may be left unread, or unsent.
        if (asked.at(0) != Forward::kName && asked.at(0) != ListOnHost::kName) return drain();
      }
      channel_.flush();
    }
  }

 private:
  /// So that a laptop which is still sending gets to read the error.
  void drain() {
    copy_.reset();
    channel_.flush();
    close(STDOUT_FILENO);
    for (;;) channel_.read_line();
  }

  HostCopy& copy() {
    channel_.longest_silence = kLongestSilence;
    return copy_ ? *copy_ : copy_.emplace(root_);
  }

  std::string introduce(const Introduction& asked) {
    client_.emplace(asked.socket);
    const Path laptops = users_folder("XDG_CACHE_HOME", ".cache") / "sweepd/laptops";
    make_directories(laptops, 0700);
    root_ = std::filesystem::canonical(laptops) / url_encoded(asked.laptop);
    return root_;
  }

  void forward(const Forward& asked) {
    Client& client = client_.value();
    channel_.longest_silence.reset();
    if (const Path folder = text_member(asked.request, "directory");
        is_within(folder, root_) && !is_present(folder))
      make_directories(folder);
    client.patience = asked.patience;
    // One that has luggage is awaited even if the laptop has gone, or the next luggage could change its
    // files.
    client.watched = copy_ ? -1 : channel_.input();
    client.on_wait = [this](bool /*is_connected*/) { return !copy_ && channel_.has_input(); };
    const std::optional<Verbatim> result = client.forward(asked.command, asked.request);
    channel_.write(result ? encode_verbatim(*result) : encode_result(nullptr));
  }

  void answer(const std::string& name, const Json& asked) {
    Json reply = Json::object();
    if (name == Forward::kName) {
      try {
        forward(asked);
      } catch (const std::exception&) {
        copy_.reset();
        throw;
      }
      return copy_.reset();
    }
    if (name == Introduction::kName) reply = introduce(asked);
    if (name == AskCommits::kName) reply = copy().commits(asked);
    if (name == TakePack::kName) copy().take_pack(asked, channel_);
    if (name == CompareStamps::kName) reply = copy().compare(asked);
    if (name == TakeFiles::kName) copy().take_files(channel_);
    if (name == SettleRepositories::kName) {
      for (const std::string& top : asked.get<SettleRepositories>().tops) copy().settle(from_base64(top));
    }
    if (name == ForgetOnHost::kName) HostCopy(root_).forget(asked.get<ForgetOnHost>().path);
    if (name == ListOnHost::kName) reply = list_for_laptop(asked.get<ListOnHost>().path);
    channel_.write(encode_result(reply));
    if (name == FetchFromHost::kName) send_to_laptop(asked, channel_);
  }

  SshChannel channel_{STDIN_FILENO, STDOUT_FILENO};
  std::optional<Client> client_;
  Path root_;
  std::optional<HostCopy> copy_;  ///< From the first luggage until the daemon has answered.
};

}  // namespace

std::string agent_greeting() { return "sweepd-agent " SWEEPD_VERSION " 1"; }

int serve_laptop() {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    Agent().serve();
  } catch (const ChannelClosed&) {
    return 0;
  }
  return 1;
}

}  // namespace sweepd
