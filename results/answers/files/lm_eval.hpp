#pragma once

#include <set>

#include "results/answers/files/question_table.hpp"
#include "results/formats/evaluations.hpp"

namespace sweepd {

/// One call of lm-eval: its results file, its samples, or both.
class LmEvalCall {
 public:
  void add_results(const Json& record);
  /// `stem` is of its file.
  void add_sample(const Json& record, const std::string& stem);

  /// A score for each task and metric, "gsm8k exact_match,strict-match", and the texts of each task that
  /// generates any.
  [[nodiscard]] std::vector<Answer> answers() const;

 private:
  using ByMetric = std::map<std::string, std::vector<ScoredQuestion>>;

  struct Samples {
    std::map<std::string, ByMetric> by_filter;
    std::map<std::string, std::size_t> repeats;  ///< By id. They stand for filters where none is named.
    std::vector<ScoredQuestion> texts;
  };

  [[nodiscard]] std::string task_of(const std::string& stem) const;
  [[nodiscard]] std::string filter_named(const std::string& task, const std::string& filter,
                                         std::size_t filters) const;
  /// By task.
  [[nodiscard]] std::map<std::string, ByMetric> questions() const;
  void add_group(const std::string& group, std::map<std::string, ByMetric>& tasks,
                 std::set<std::string>& seen) const;

  std::vector<NamedTotal> totals_;
  std::map<std::string, Strings> subtasks_;
  std::map<std::string, Strings> filters_;
  std::map<std::string, Samples> samples_;  ///< By the stem of their file.
};

/// What tells the files of one call from those of another: the date in their names.
std::string call_of_lm_eval(const Path& file);

}  // namespace sweepd
