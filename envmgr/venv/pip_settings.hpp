#pragma once

#include "base/types.hpp"

namespace sweepd {

/// What pip would be set to, so that uv can be set to the same.
class PipSettings {
 public:
  /// pip's configuration files, then its `PIP_*` variables.
  static PipSettings of_user(const Variables& variables);

  void add_arguments(const Strings& arguments) { add_words(arguments, false); }
  /// An option line of a requirements file, which overrides the command line.
  void add_file_line(const std::string& line);

  /// The options that say where packages come from, as lines of a requirements file.
  [[nodiscard]] Strings source_lines(const Path& directory) const;
  /// The others, as uv's arguments.
  [[nodiscard]] Strings uv_arguments(bool resolving) const;
  /// Proxy, certificates and timeout, as uv's variables.
  [[nodiscard]] Variables uv_variables() const;
  /// The same and the trusted hosts, for a pip that does not see where they were set.
  [[nodiscard]] Variables pip_variables() const;

  /// The indexes, links and proxy that have a password or a token, each option with all its values. Removes
  /// those options from `arguments`.
  [[nodiscard]] StringMap take_addresses_with_secrets(Strings& arguments) const;
  /// Options that change what pip does and have no counterpart in uv.
  [[nodiscard]] Strings untranslated() const;
  /// Everything that may change which packages are chosen.
  [[nodiscard]] std::map<std::string, Strings> choices() const;
  [[nodiscard]] bool has_local_sources() const;
  [[nodiscard]] bool is_on(const std::string& option) const;

 private:
  void set(const std::string& option, const std::string& value);
  void add_words(const Strings& words, bool in_file);
  void add_config_files(const std::vector<Path>& files);
  [[nodiscard]] Strings values(const std::string& option) const;

  std::map<std::string, Strings> values_;
};

}  // namespace sweepd
