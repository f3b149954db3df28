#include "daemon/ab/job_script.hpp"

#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

// The trap gives each command a file of its own, as Google Benchmark overwrites the one that it is given.
constexpr const char* kHarnessSettings =
    R"(export SWEEPD_PYTEST_OUTPUT=$SWEEP_OUTPUT BENCHMARK_OUT_FORMAT=json
trap 'export BENCHMARK_OUT=$SWEEP_OUTPUT/google-benchmark-$((++sweepd_commands)).json' DEBUG
)";

/// Puts variables in place of the paths that would lead both sides to the same code.
struct Rewriter {
  const Strings& tops;
  const PlaceFinder& place_of;

  /// Pairs of plain text and the name of the variable that follows it, which is empty for the last.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> pieces(const std::string& text,
                                                                        bool is_first_word) const {
    constexpr std::string_view kEnds = " \t\n'\":;,|&<>()";
    constexpr std::string_view kPythonPath = "PYTHONPATH=";
    std::vector<std::pair<std::string, std::string>> all(1);
    for (std::size_t at = 0; at < text.size();) {
      const std::string_view rest = std::string_view(text).substr(at);
      const bool opens_word = at == 0 || contains(kEnds, text.substr(at - 1, 1)) || text[at - 1] == '=';
      const auto top = std::find_if(tops.begin(), tops.end(), [&](const std::string& one) {
        return opens_word && rest.starts_with(one);
      });
      const std::string_view path =
          top == tops.end() ? "" : rest.substr(0, rest.find_first_of(kEnds, top->size()));
      if (const auto place = path.empty() ? std::nullopt : place_of(path, is_first_word && at == 0)) {
        all.back().second = "SWEEP_SOURCE";
        all.emplace_back(place->empty() ? "" : "/" + place->string(), "");
        at += path.size();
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

  [[nodiscard]] std::string word(const std::string& text, bool is_first) const {
    std::string quoted;
    for (const auto& [plain, variable] : pieces(text, is_first)) {
      if (!plain.empty() || text.empty()) quoted += shell_quote(plain);
      if (!variable.empty()) quoted += "\"$" + variable + "\"";
    }
    return quoted;
  }

  [[nodiscard]] std::string script(const std::string& text) const {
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

std::string ab_job_script(const Strings& command, const Path& folder, const Strings& tops,
                          const PlaceFinder& place_of) {
  const Rewriter rewriter{tops, place_of};
  Strings words;
  for (const std::string& word : command)
    words.push_back(command.size() == 1 ? rewriter.script(word) : rewriter.word(word, words.empty()));
  // As in a shell, a command may open with variables.
  const bool sets_variables = command.size() > 1 &&
                              is_variable_name(command.front().substr(0, command.front().find('='))) &&
                              contains(command.front(), "=");
  return formatted("{}{}{}{}\n", folder.empty() ? "" : "cd -- " + shell_quote(folder.string()) + "\n",
                   kHarnessSettings, sets_variables ? "env " : "", join(words, " "));
}

bool runs_pytest(const Strings& command) {
  const Strings words = command.size() == 1 ? shell_split(command.front()) : command;
  return is_listed(words, "pytest") || is_listed(words, "py.test");
}

}  // namespace sweepd
