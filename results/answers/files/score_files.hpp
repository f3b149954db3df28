#pragma once

#include "results/answers/files/lm_eval.hpp"

namespace sweepd {

/// Gathers one launch's scores and generated texts from its JSON files.
class ScoreFiles {
 public:
  /// False if it has none. Throws an input error for a broken file.
  bool add(const Path& name, std::string_view text);

  [[nodiscard]] std::vector<Answer> answers() const;

 private:
  /// False for a record of any other kind.
  bool add_record(const Path& name, const Json& record);
  void count_questions(std::size_t more);

  std::map<std::string, LmEvalCall> calls_;
  std::vector<Answer> others_;
  std::vector<Answer> generated_;
  Strings loads_;  ///< For each of those.
  std::size_t questions_ = 0;
};

}  // namespace sweepd
