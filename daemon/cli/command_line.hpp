#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "daemon/cli/output.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/wire.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's.
class App;
}  // namespace CLI

namespace sweepd {

constexpr int kExitCancelled = 130;

class Session;

/// For --on.
class HostFinder {
 public:
  virtual Relay& reach(const Session& session) = 0;
  /// Replaces this process, for a command that must run on the host itself.
  virtual void hand_over_if_needed(const Session& session, const Strings& words) = 0;

 protected:
  ~HostFinder() = default;
};

/// What every command is given beside its own options.
class Session {
 public:
  /// It connects at the first request.
  Client& client();

  /// Prints the value with --json, and else the text.
  template <typename T>
  void show(const T& value, const std::string& text) const {
    if (json) {
      print_json(value);
    } else {
      print_summary(text);
    }
  }

  std::string command;
  bool json = false;
  std::string socket;
  std::string host;  ///< Empty for this one.
  HostFinder* finder = nullptr;
  Strings passed_through;  ///< What follows `--`, for a command that takes another program's words.

 private:
  std::optional<Client> client_;
};

/// Declares one command's arguments. Only command_line.cpp pays for CLI11's headers.
class CommandOptions {
 public:
  explicit CommandOptions(CLI::App& app) : app_(&app) {}

  CommandOptions& required(const char* name, const char* kind, std::string& value, const char* help);
  CommandOptions& run(RunName& value) { return required("RUN", "", value.text, "A run's id, or 'last'"); }
  /// A name without dashes is that of a positional argument.
  CommandOptions& value(const std::string& name, const char* kind, std::string& value, const char* help);
  CommandOptions& value(const std::string& name, const char* kind, Text& value, const char* help);
  CommandOptions& value(const std::string& name, const char* kind, std::optional<std::int64_t>& value,
                        const char* help);
  /// One word each time that it is given.
  CommandOptions& repeated(const char* name, const char* kind, Strings& values, const char* help);
  /// Exactly `count` words, or with 0 any number.
  CommandOptions& words(const char* name, const char* kind, int count, Strings& values, const char* help);
  CommandOptions& flag(const char* name, bool& value, const char* help);

 private:
  CLI::App* app_;
};

struct CommandHelp {
  std::string name;  ///< "status", or "env list" within a group.
  const char* summary = "";
  const char* example = "";
  bool passes_through = false;
};

class CommandLine {
 public:
  CommandLine();
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  /// The action returns the exit status, or throws. It gets `Options` as the command line has filled them.
  template <typename Options, typename... Given>
  std::pair<CommandOptions, Options&> add(const CommandHelp& help,
                                          int (*action)(Options&, Session&, Given&...),
                                          std::type_identity_t<Given>&... given) {
    const auto options = std::make_shared<Options>();
    return {add_action(help, [action, options,
                              &given...](Session& session) { return action(*options, session, given...); }),
            *options};
  }
  void add_group(const CommandHelp& help) { add_action(help, nullptr); }

  /// Returns the exit status. Without a finder, the command is for this host whatever it says.
  int run(Strings words, HostFinder* finder);

 private:
  CommandOptions add_action(const CommandHelp& help, const std::function<int(Session&)>& action);
  void add_common_options(CLI::App& command);
  int parse_and_run(const Strings& words, const Strings& typed);
  void choose_host();
  [[noreturn]] void refuse(const std::string& problem) const;

  std::unique_ptr<CLI::App> app_;
  std::function<int(Session&)> action_;
  Strings passing_through_;
  Text host_;
  Session session_;
};

}  // namespace sweepd
