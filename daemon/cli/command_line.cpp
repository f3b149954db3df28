#include "daemon/cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {

Client& Session::client() {
  if (client_) return *client_;
  return host.empty() ? client_.emplace(socket) : client_.emplace(finder->reach(*this));
}

CommandOptions& CommandOptions::required(const char* name, const char* kind, std::string& value,
                                         const char* help) {
  app_->add_option(name, value, help)->type_name(kind)->required();
  return *this;
}

CommandOptions& CommandOptions::value(const std::string& name, const char* kind, std::string& value,
                                      const char* help) {
  app_->add_option(name, value, help)->type_name(kind);
  return *this;
}

CommandOptions& CommandOptions::value(const std::string& name, const char* kind, Text& value,
                                      const char* help) {
  app_->add_option(name, value, help)->type_name(kind);
  return *this;
}

CommandOptions& CommandOptions::value(const std::string& name, const char* kind,
                                      std::optional<std::int64_t>& value, const char* help) {
  app_->add_option(name, value, help)->type_name(kind);
  return *this;
}

// Not CLI11's own lists, which would take "[a,b]" apart.
CommandOptions& CommandOptions::repeated(const char* name, const char* kind, Strings& values,
                                         const char* help) {
  app_->add_option_function<std::string>(
          name, [&values](const std::string& value) { values.push_back(value); }, help)
      ->trigger_on_parse()
      ->type_name(kind);
  return *this;
}

CommandOptions& CommandOptions::words(const char* name, const char* kind, int count, Strings& values,
                                      const char* help) {
  CLI::Option* option = app_->add_option(name, values, help)->type_name(kind);
  if (count > 0) option->expected(count);
  return *this;
}

CommandOptions& CommandOptions::flag(const char* name, bool& value, const char* help) {
  app_->add_flag(name, value, help);
  return *this;
}

CommandLine::CommandLine()
    : app_(std::make_unique<CLI::App>("Controls sweepd, which runs benchmark sweeps on this host.",
                                      "sweepctl")) {
  // A recent CLI11 would wrap the examples as a paragraph.
  [](const auto& formatter) {
    if constexpr (requires { formatter->enable_footer_formatting(false); })
      formatter->enable_footer_formatting(false);
  }(app_->get_formatter());
  app_->set_version_flag("--version", "sweepctl " SWEEPD_VERSION);
  app_->footer(
      "Example:\n  sweepctl init demo && sweepctl run demo\n\n'sweepctl COMMAND --help' explains a command.");
  app_->require_subcommand(0, 1);
  add_common_options(*app_);
}

CommandLine::~CommandLine() = default;

void CommandLine::add_common_options(CLI::App& command) {
  CommandOptions(command)
      .value("--socket", "PATH", session_.socket,
             "The daemon's socket; default $SWEEPD_SOCKET, the system's, or a private daemon")
      .value("--on", "HOST", host_, "Use that host's sweepd, through your own ssh; default $SWEEPD_HOST")
      .flag("--json", session_.json, "Print one JSON value, and nothing else, on stdout");
}

CommandOptions CommandLine::add_action(const CommandHelp& help, const std::function<int(Session&)>& action) {
  const Strings path = split_words(help.name);
  CLI::App& command = *(path.size() > 1 ? app_->get_subcommand(path.front()) : app_.get())
                           ->add_subcommand(path.back(), help.summary);
  command.footer(std::string("Example:\n  sweepctl ") + help.example);
  if (action)
    command.callback([this, action, name = help.name] {
      action_ = action;
      session_.command = name;
    });
  if (help.passes_through) passing_through_.push_back(path.back());
  add_common_options(command);
  return CommandOptions(command);
}

void CommandLine::refuse(const std::string& problem) const {
  const CLI::App* deepest = app_.get();
  std::string name = "sweepctl";
  while (!deepest->get_subcommands().empty())
    name += " " + (deepest = deepest->get_subcommands().front())->get_name();
  Strings commands;
  for (const CLI::App* command : deepest->get_subcommands({})) commands.push_back(command->get_name());
  const Strings unknown = deepest->remaining();
  if (!commands.empty() && !unknown.empty() && !unknown.front().starts_with('-')) {
    fail(Fault::kInput, "unknown command '{}'; {}", unknown.front(), suggest(unknown.front(), commands));
  }
  fail(Fault::kInput, "{}; see '{} --help'", problem, name);
}

void CommandLine::choose_host() {
  if (session_.finder == nullptr) return;
  session_.host = host_.value_or(value_or(own_variables(), "SWEEPD_HOST"));
  if (host_ && !host_->empty()) name_host_in_advice(*host_);
}

int CommandLine::parse_and_run(const Strings& words, const Strings& typed) {
  try {
    app_->parse(Strings(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app_->exit(request);
  } catch (const CLI::ParseError& error) {
    refuse(error.what());
  }
  if (!action_) refuse("a command is needed");
  choose_host();
  if (!session_.host.empty()) session_.finder->hand_over_if_needed(session_, typed);
  return action_(session_);
}

int CommandLine::run(Strings words, HostFinder* finder) {
  const Strings typed = words;
  session_.finder = finder;
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes != words.end() &&
      std::find_first_of(words.begin(), dashes, passing_through_.begin(), passing_through_.end()) != dashes) {
    session_.passed_through = {dashes + 1, words.end()};
    words.erase(dashes, words.end());
  }
  try {
    return parse_and_run(words, typed);
  } catch (const std::exception& error) {
    tell(formatted("sweepctl: {}", error.what()));
    if (is_listed(words, "--json")) print_json({{"error", error.what()}, {"fault", fault_of(error)}});
    return exit_status_for(fault_of(error));
  }
}

}  // namespace sweepd
