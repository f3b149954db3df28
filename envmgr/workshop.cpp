#include "envmgr/workshop.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/identity.hpp"
#include "base/secrets/masker.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "envmgr/installer_output.hpp"

namespace sweepd {
namespace {

// On top of the few quick retries that each installer makes itself.
constexpr std::array kNetworkPauses{Seconds(1), Seconds(3), Seconds(9)};

}  // namespace

Workshop::Workshop(const EnvRequest& asked)
    : request(asked),
      cache(asked.cache),
      building_(cache.lock(kWholeCacheLock, LockMode::kShared)),
      passwords_(asked.passwords) {}

Workshop::~Workshop() {
  try {
    if (!scratch_.empty()) remove_tree(scratch_);
  } catch (const Error&) {
    // The end of the run, or the next trim of the cache, removes it.
  }
}

Path Workshop::scratch() {
  if (scratch_.empty())
    scratch_ = (request.scratch.empty() ? cache.temp_root() : request.scratch) / random_token().substr(0, 8);
  make_directories(scratch_, 0700);
  return scratch_;
}

Variables Workshop::installer_variables() {
  Variables variables = tool_variables(request);
  variables["TMPDIR"] = scratch();
  variables["GIT_TERMINAL_PROMPT"] = "0";
  // Or setuptools would take the objects that another config's build left in a local project for up to date.
  const Path forcing = scratch() / "setuptools.cfg";
  if (!is_present(forcing)) write_file(forcing, "[build]\nforce = 1\n[build_ext]\nforce = 1\n");
  variables.emplace("DIST_EXTRA_CONFIG", forcing);
  return variables;
}

std::optional<Path> Workshop::find_tool(const std::string& name) const {
  return find_program(name, value_or(request.variables, "PATH") + ":" + request.tool_path);
}

std::string Workshop::reveal(const std::string& text) {
  std::string result = passwords_.unmask(text);
  for (std::size_t at = 0; (at = result.find("${", at)) != std::string::npos; at += 2) {
    const std::size_t end = result.find('}', at);
    if (end == std::string::npos) break;
    const std::string name = result.substr(at + 2, end - at - 2);
    const std::string value = value_or(request.variables, name, value_or(request.installer_settings, name));
    if (value.empty() || contains(value, "${")) continue;
    if (value.size() >= Secrets::kShortest) expansions_[value] = "${" + name + "}";
    result.replace(at, end + 1 - at, value);
  }
  return result;
}

std::string Workshop::conceal(std::string text) {
  for (const auto& [value, reference] : expansions_) text = replace_all(text, value, reference);
  return passwords_.mask(text);
}

std::string Workshop::masked(const std::string& text) { return Masker(request.secrets).mask(conceal(text)); }

std::string Workshop::adopt_address(const std::string& url) {
  const GitLogins::value_type login{passwords_.mask(url), url};
  if (login.first != url && std::ranges::find(adopted_, login) == adopted_.end()) adopted_.push_back(login);
  return login.first;
}

CommandResult Workshop::insist(const InstallerCall& call) {
  bool distrust_cache = false;
  for (std::size_t pauses = 0;;) {
    CommandResult result = call.run(distrust_cache);
    if (result.ok()) return result;
    const Trouble trouble = classify_trouble(result.messages);
    if (trouble == Trouble::kNetwork && pauses < kNetworkPauses.size()) {
      const Seconds pause = kNetworkPauses.at(pauses++);
      say(formatted("{} met a network fault; trying again in {}", call.name, format_duration(pause)));
      std::this_thread::sleep_for(pause);
    } else if (trouble == Trouble::kUnclear && call.has_cache && !std::exchange(distrust_cache, true)) {
      say(formatted("{} failed; trying once more, in case its download cache is damaged", call.name));
    } else {
      fail(trouble == Trouble::kNoSpace ? Fault::kNoSpace : Fault::kFailure, "{}: {}{}", call.name,
           installer_reason(masked(result.messages)),
           trouble == Trouble::kNetwork ? " (a network fault that outlasted the retries)" : "");
    }
  }
}

void Workshop::say(const std::string& text) {
  try_write_all(STDERR_FILENO, "sweepd: " + conceal(text) + "\n");
}

void Workshop::warn(const std::string& text) {
  say(text);
  warnings.push_back(conceal(text));
}

}  // namespace sweepd
