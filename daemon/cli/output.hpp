#pragma once

#include "base/types.hpp"

namespace sweepd {

bool is_in_github_actions();

/// From now on, a command that a message suggests has `--on HOST` in it.
void name_host_in_advice(const std::string& host);

/// To stdout. Nothing in it can steer a terminal, or command GitHub's runner.
void print(std::string_view text);
/// The same for sentences and tables, which it fits to the screen. The colours of painted() stay.
void print_summary(std::string_view text);
/// For a job's own output, which keeps its colours.
void print_log(std::string_view text);
void print_json(const Json& value);
void print_json_text(const std::string& json);
/// On one line.
std::string json_line(const Json& value);
/// A line for the person, on stderr.
void tell(const std::string& message);

/// Prints an array item by item, so that a long one is never whole in memory.
class JsonArrayPrinter {
 public:
  void add(const Json& item);
  void finish() const;

 private:
  std::string text_;
  bool is_empty_ = true;
};

void tell_warnings(const Strings& warnings);

/// Appends to one of the files of GitHub's runner, named by its variable. Elsewhere it does nothing.
void append_to_step_file(const char* variable, const std::string& text);

}  // namespace sweepd
