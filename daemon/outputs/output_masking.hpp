#pragma once

#include <functional>

#include "base/fd.hpp"
#include "base/secrets/masker.hpp"
#include "daemon/api/worker_messages.hpp"
#include "results/formats/launch_reader.hpp"

namespace sweepd {

/// Takes secrets out of the names and the text files of an attempt's output, where they lie. Files that are
/// masked already stay as they are, so an output can be collected again.
class OutputMasker {
 public:
  explicit OutputMasker(const CollectRequest& request);

  /// Whether a rule of `extract` reads it. A mask could keep its pattern from matching, so it is masked
  /// afterwards.
  [[nodiscard]] bool is_read_by_rule(const std::string& path) const;
  void mask_files(bool those_of_rules) const;
  /// Masks a result file in memory, and says whether its text had a secret. It keeps its figures: a secret
  /// that is a word of the format itself, or one of its figures, is not there as a secret, and stays.
  bool mask_results(NamedText& file) const;
  /// For what a complaint quotes.
  [[nodiscard]] Masker for_messages() const { return Masker(secrets_); }
  [[nodiscard]] const Masker& for_answers() const { return masker_; }

 private:
  [[nodiscard]] NamedText masked_with_same_figures(const NamedText& file) const;
  void mask_file(const std::string& path) const;
  /// Returns the name that it is to have.
  [[nodiscard]] std::string mask_result_file(const std::string& path) const;
  /// Of any size.
  void mask_text_file(const std::string& path, const Fd& file) const;
  void mask_link(const Path& link) const;
  /// With a file that `fill` writes, so that other links to the old one are not changed.
  void replace(const std::string& path, const std::function<void(const Fd&)>& fill) const;

  const CollectRequest& request_;
  Secrets secrets_;
  Masker masker_;
};

}  // namespace sweepd
