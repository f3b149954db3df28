#include "base/shell.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/secrets/masker.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

void add_assignment(Variables& variables, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string_view::npos) return;
  variables.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
}

}  // namespace

std::string shell_quote(std::string_view text) {
  return "'" + replace_all(replace_all(text, "'", R"('\'')"), "\n", R"('$'\n'')") + "'";
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) { return is_alphanumeric(c) || contains("-_./@", {&c, 1}); };
  return !text.empty() && std::ranges::all_of(text, is_plain) ? std::string(text) : shell_quote(text);
}

Strings shell_split(std::string_view text) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && is_space(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && quote != '\'' && at + 1 < text.size()) {
      words.back() += text[++at];
    } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

Strings bash_command(const std::string& prelude, const std::string& script, Variables& variables,
                     const Secrets& secrets) {
  const std::string first = prelude.empty() ? "" : "eval " + shell_quote(prelude) + "; set -eo pipefail; ";
  std::string text = "set -eo pipefail; " + first + script;
  if (Masker(secrets, Masker::Use::kResults).finds_any(text))
    variables["__sweepd_script"] =
        "unset __sweepd_script; " + std::exchange(text, R"(eval "$__sweepd_script")");
  return {"/bin/bash", "--norc", "-c", text, "bash"};
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) &&
         std::all_of(name.begin(), name.end(), [](char c) { return is_alphanumeric(c) || c == '_'; });
}

std::string variable_suffix(std::string_view name) {
  std::string suffix;
  for (const char c : name) suffix += is_alphanumeric(c) ? static_cast<char>(std::toupper(c)) : '_';
  return suffix;
}

Variables own_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) add_assignment(variables, *entry);
  return variables;
}

Variables parse_variables(std::string_view dump) {
  Variables variables;
  for (const std::string& assignment : split(dump, '\0')) add_assignment(variables, assignment);
  return variables;
}

std::optional<Path> find_program(const std::string& name, std::string_view search_path) {
  for (const std::string& folder : split(search_path, ':')) {
    Path candidate = Path(folder) / name;
    if (candidate.is_absolute() && access(candidate.c_str(), X_OK) == 0 && !is_folder(candidate))
      return candidate;
  }
  return std::nullopt;
}

}  // namespace sweepd
