#include "envmgr/venv/pip_settings.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/secrets/masker.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

bool is_list_option(const std::string& option) {
  return is_one_of(option, {"extra-index-url", "find-links", "trusted-host", "no-binary", "only-binary",
                            "constraint", "requirement"});
}

bool is_translated_switch(const std::string& option) {
  return is_one_of(option, {"no-index", "pre", "no-deps", "require-hashes"});
}

bool is_transport_option(const std::string& option) {
  return is_one_of(option, {"cert", "client-cert", "proxy", "timeout"});
}

bool is_translated(const std::string& option) {
  return is_translated_switch(option) || is_transport_option(option) ||
         is_one_of(option, {"index-url", "extra-index-url", "find-links", "trusted-host", "no-binary",
                            "only-binary"});
}

// Neither of these two kinds changes what ends up in a fresh environment.
bool is_idle_switch(const std::string& option) {
  return is_one_of(option, {"quiet", "verbose", "upgrade", "no-cache-dir", "no-input", "no-color",
                            "disable-pip-version-check", "no-warn-script-location",
                            "no-python-version-warning", "break-system-packages", "require-virtualenv",
                            "compile", "no-compile", "force-reinstall", "user", "no-user"});
}

bool is_idle_setting(const std::string& option) {
  return is_one_of(option, {"retries", "resume-retries", "cache-dir", "progress-bar", "root-user-action",
                            "config-file", "log", "exists-action", "upgrade-strategy", "version", "format"});
}

std::string full_name(const std::string& option) {
  static const StringMap aliases{{"i", "index-url"},
                                 {"pypi-url", "index-url"},
                                 {"f", "find-links"},
                                 {"q", "quiet"},
                                 {"qq", "quiet"},
                                 {"v", "verbose"},
                                 {"U", "upgrade"},
                                 {"r", "requirement"},
                                 {"c", "constraint"},
                                 {"default-timeout", "timeout"},
                                 {"no-dependencies", "no-deps"}};
  return value_or(aliases, option, option);
}

bool takes_value(const std::string& option) {
  return is_list_option(option) || is_idle_setting(option) ||
         (is_translated(option) && !is_translated_switch(option));
}

/// An option's full name, and its value if that is in the same word: `--index-url=X`, `-iX`.
std::pair<std::string, std::optional<std::string>> split_option(const std::string& word) {
  if (!word.starts_with('-')) return {"argument", word};
  if (word.size() > 2 && is_one_of(word.substr(0, 2), {"-i", "-f", "-r", "-c"}))
    return {full_name(word.substr(1, 1)), word.substr(2)};
  if (!word.starts_with("--")) return {full_name(word.substr(1)), std::nullopt};
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos) return {full_name(word.substr(2)), std::nullopt};
  return {full_name(word.substr(2, equals - 2)), word.substr(equals + 1)};
}

std::string option_of_key(std::string_view key) {
  return full_name(replace_all(lowercase(trim(key)), "_", "-"));
}

std::vector<Path> config_files(const Variables& variables) {
  const std::string named = value_or(variables, "PIP_CONFIG_FILE");
  if (named == "/dev/null") return {};
  std::vector<Path> files;
  for (const std::string& folder : split(value_or(variables, "XDG_CONFIG_DIRS", "/etc/xdg"), ':'))
    files.push_back(Path(folder) / "pip/pip.conf");
  files.emplace_back("/etc/pip.conf");
  const Path home = value_or(variables, "HOME", "/");
  // A named file takes the place of the user's own.
  if (is_present(named)) {
    files.emplace_back(named);
  } else {
    append(files, {home / ".pip/pip.conf",
                   Path(value_or(variables, "XDG_CONFIG_HOME", home / ".config")) / "pip/pip.conf"});
  }
  return files;
}

void read_ini(const std::string& text, std::map<std::string, StringMap>& sections) {
  std::string section;
  std::string* value = nullptr;
  for (const std::string& raw : split(text, '\n')) {
    const std::string_view line = trim(raw);
    const std::size_t separator = line.find_first_of("=:");
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    if (is_space(raw.front()) && value != nullptr) {
      value->append(" ").append(line);
    } else if (line.starts_with('[')) {
      section = line.substr(1, line.find(']') - 1);
      value = nullptr;
    } else if (separator != std::string_view::npos) {
      value =
          &(sections[section][option_of_key(line.substr(0, separator))] = trim(line.substr(separator + 1)));
    }
  }
}

}  // namespace

PipSettings PipSettings::of_user(const Variables& variables) {
  PipSettings settings;
  settings.add_config_files(config_files(variables));
  for (const auto& [name, value] : variables) {
    if (name.starts_with("PIP_")) settings.set(option_of_key(name.substr(4)), value);
  }
  return settings;
}

void PipSettings::add_config_files(const std::vector<Path>& files) {
  std::map<std::string, StringMap> sections;
  for (const Path& file : files) read_ini(decode_text(read_file_if_present(file).value_or("")), sections);
  for (const char* section : {"global", "install"}) {
    for (const auto& [option, value] : sections[section]) set(option, value);
  }
}

void PipSettings::set(const std::string& option, const std::string& value) {
  if (!trim(value).empty())
    values_[option] = is_list_option(option) ? split_words(value) : Strings{std::string(trim(value))};
}

void PipSettings::add_file_line(const std::string& line) { add_words(shell_split(line), true); }

void PipSettings::add_words(const Strings& words, bool in_file) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    auto [option, value] = split_option(words[at]);
    if (!value && takes_value(option) && at + 1 < words.size()) value = words[++at];
    if (in_file && option == "index-url") values_.erase("extra-index-url");  // As pip does.
    if (is_translated(option) && !is_list_option(option)) values_.erase(option);
    values_[option].push_back(value.value_or("true"));
  }
}

Strings PipSettings::values(const std::string& option) const {
  const auto found = values_.find(option);
  return found == values_.end() ? Strings() : found->second;
}

bool PipSettings::is_on(const std::string& option) const {
  const Strings given = values(option);
  return !given.empty() && is_one_of(lowercase(given.back()), {"1", "true", "yes", "on", "y", "t"});
}

Strings PipSettings::source_lines(const Path& directory) const {
  Strings lines;
  const bool no_index = is_on("no-index");
  if (no_index) lines.emplace_back("--no-index");
  for (const std::string option : {"index-url", "extra-index-url", "find-links"}) {
    for (const std::string& location : no_index&& option != "find-links" ? Strings() : values(option)) {
      const Path path = path_of_url(location).value_or(resolve_path(directory, location));
      // pip passes over a folder that is not there; uv would stop.
      if (is_local_location(location) && !is_present(path) && option != "index-url") continue;
      lines.push_back(
          formatted("--{} {}", option, is_local_location(location) ? url_of_path(path) : location));
    }
  }
  return lines;
}

Strings PipSettings::uv_arguments(bool resolving) const {
  // pip takes the best version from all indexes together; uv's default stops at the first that has the name.
  Strings arguments{"--index-strategy", "unsafe-best-match"};
  for (const std::string& host : values("trusted-host")) append(arguments, {"--allow-insecure-host", host});
  for (const std::string option : {"no-binary", "only-binary"}) {
    for (const std::string& name : split(join(values(option), ","), ','))
      arguments.push_back(formatted("--{}={}", option, name));
  }
  if (is_on("pre")) arguments.emplace_back("--prerelease=allow");
  if (!resolving || is_on("no-deps")) arguments.emplace_back("--no-deps");
  return arguments;
}

Variables PipSettings::uv_variables() const {
  Variables variables;
  for (const auto& [option, name] : {std::pair{"cert", "SSL_CERT_FILE"},
                                     {"client-cert", "SSL_CLIENT_CERT"},
                                     {"proxy", "HTTP_PROXY"},
                                     {"proxy", "HTTPS_PROXY"},
                                     {"timeout", "UV_HTTP_TIMEOUT"}}) {
    for (const std::string& value : values(option)) variables[name] = value;
  }
  if (!parse_integer(value_or(variables, "UV_HTTP_TIMEOUT"))) variables.erase("UV_HTTP_TIMEOUT");
  return variables;
}

Variables PipSettings::pip_variables() const {
  Variables variables;
  for (const auto& [option, name] : {std::pair{"cert", "PIP_CERT"},
                                     {"client-cert", "PIP_CLIENT_CERT"},
                                     {"proxy", "PIP_PROXY"},
                                     {"timeout", "PIP_TIMEOUT"},
                                     {"trusted-host", "PIP_TRUSTED_HOST"}}) {
    if (values_.contains(option)) variables[name] = join(values(option), " ");
  }
  return variables;
}

StringMap PipSettings::take_addresses_with_secrets(Strings& arguments) const {
  StringMap taken;
  for (const char* option : {"index-url", "extra-index-url", "find-links", "proxy"}) {
    if (const std::string all = join(values(option), " "); has_shape_of_secret(all)) taken[option] = all;
  }
  Strings others;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const auto [option, value] = split_option(arguments[at]);
    if (!taken.contains(option)) others.push_back(arguments[at]);
    if (taken.contains(option) && !value) ++at;
  }
  arguments = others;
  return taken;
}

std::map<std::string, Strings> PipSettings::choices() const {
  auto choices = values_;
  std::erase_if(choices, [](const auto& entry) {
    return is_idle_switch(entry.first) || is_idle_setting(entry.first) || is_transport_option(entry.first);
  });
  return choices;
}

Strings PipSettings::untranslated() const {
  Strings options;
  for (const auto& [option, given] : choices()) {
    if (!is_translated(option)) options.push_back(option == "argument" ? given.front() : "--" + option);
  }
  return options;
}

bool PipSettings::has_local_sources() const {
  const Strings lines = source_lines("/");
  return !values("find-links").empty() ||
         std::any_of(lines.begin(), lines.end(), [](const auto& line) { return contains(line, " file:"); });
}

}  // namespace sweepd
