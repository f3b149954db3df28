#include "daemon/ab/job_script.hpp"

#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/environment.hpp"
#include "envmgr/own_code/own_code.hpp"

namespace sweepd {
namespace {

/// Whether a path may begin after this text: at the start of a word, after `=`, or joined to a flag as in -I.
bool may_precede_path(std::string_view before) {
  const std::string_view word = before.substr(before.find_last_of(std::string(kEndsOfPath) + "=") + 1);
  return word.empty() || word == "@" || (word.starts_with('-') && word.find('/') == std::string_view::npos);
}

/// Puts variables in place of the paths that would lead both sides to the same code.
struct Rewriter {
  const WaysIn& ways;
  bool may_read_ignored = false;
  std::string prelude;  ///< It sets the variables.
  int paths = 0;

  using Pieces = std::vector<std::pair<std::string, std::string>>;

  /// Returns the length of the path that `rest` opens with, or 0 if there is none to replace.
  std::size_t replace_path(std::string_view rest, bool is_program, Pieces& all) {
    for (const auto& [written, top] : ways.tops) {
      if (!rest.starts_with(written)) continue;
      const std::string_view whole = rest.substr(0, rest.find_first_of(kEndsOfPath, written.size()));
      const std::string path = top + std::string(whole.substr(written.size()));
      const auto own = ways.place_of(path, is_program);
      if (!own) continue;
      const std::string below = own->place.empty() ? "" : "/" + own->place.string();
      if (own->is_ignored && may_read_ignored) {
        all.back().second = formatted("sweepd_path{}", ++paths);
        prelude += formatted("{0}=$SWEEP_SOURCE{1}; [ -e \"${0}\" ] || {0}={2}\n", all.back().second,
                             shell_quote(below), shell_quote(path));
        all.emplace_back();
      } else {
        all.back().second = "SWEEP_SOURCE";
        all.emplace_back(below, "");
      }
      return whole.size();
    }
    return 0;
  }

  /// Pairs of plain text and the name of the variable that follows it, which is empty for the last.
  Pieces pieces(std::string_view text, bool is_first_word) {
    constexpr std::string_view kPythonPath = "PYTHONPATH=";
    Pieces all(1);
    for (std::size_t at = 0; at < text.size();) {
      const std::string_view rest = text.substr(at);
      const bool opens_word = may_precede_path(text.substr(0, at));
      if (const std::size_t length = opens_word ? replace_path(rest, is_first_word && at == 0, all) : 0) {
        at += length;
      } else if (opens_word && rest.starts_with(kPythonPath)) {
        // The guard of imports must stay first.
        all.back() = {all.back().first + std::string(kPythonPath), "SWEEPD_GUARD"};
        all.emplace_back(":", "");
        at += kPythonPath.size();
      } else {
        all.back().first += text[at++];
      }
    }
    return all;
  }

  std::string word(const std::string& text, bool is_first) {
    std::string quoted;
    for (const auto& [plain, variable] : pieces(text, is_first)) {
      if (!plain.empty() || text.empty()) quoted += shell_quote(plain);
      if (!variable.empty()) quoted += "\"$" + variable + "\"";
    }
    return quoted;
  }

  std::string script(const std::string& text) {
    std::string result;
    char quote = 0;
    for (const auto& [plain, variable] : pieces(text, true)) {
      for (std::size_t at = 0; at < plain.size(); ++at) {
        if (plain[at] == '\\' && quote != '\'') {
          ++at;
        } else if (plain[at] == quote || (quote == 0 && (plain[at] == '\'' || plain[at] == '"'))) {
          quote = quote == 0 ? plain[at] : '\0';
        }
      }
      result += plain;
      if (variable.empty()) continue;
      result += quote == '"' ? "${" + variable + "}"
                : quote == 0 ? "\"$" + variable + "\""
                             : "'\"$" + variable + "\"'";
    }
    return result;
  }
};

}  // namespace

std::string ab_job_script(const Strings& command, const Path& folder, const WaysIn& ways) {
  Rewriter rewriter{ways, true};
  Strings words;
  for (const std::string& word : command)
    words.push_back(command.size() == 1 ? rewriter.script(word) : rewriter.word(word, words.empty()));
  // As in a shell, a command may open with variables.
  const bool sets_variables = command.size() > 1 &&
                              is_variable_name(command.front().substr(0, command.front().find('='))) &&
                              contains(command.front(), "=");
  return formatted("{}{}{}{}\n", folder.empty() ? "" : "cd -- " + shell_quote(folder.string()) + "\n",
                   rewriter.prelude, sets_variables ? "env " : "", join(words, " "));
}

std::string ab_build_script(const std::string& script, const WaysIn& ways) {
  return Rewriter{ways}.script(script);
}

OwnValue ab_value(const std::string& value, const WaysIn& ways) {
  OwnValue own;
  const auto place_of = [&](const Path& path, bool is_program) {
    const auto found = ways.place_of(path, is_program);
    own.has_shared_path |= found && found->is_ignored;
    return found && found->is_ignored ? std::nullopt : found;
  };
  const WaysIn to_code{ways.tops, place_of};
  for (const auto& [plain, variable] : Rewriter{to_code}.pieces(value, false)) {
    own.text += plain;
    if (variable == "SWEEP_SOURCE") own.text += kOwnCheckout;
  }
  return own;
}

}  // namespace sweepd
