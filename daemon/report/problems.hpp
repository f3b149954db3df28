// The failures of a run, with those that are alike as one.
#pragma once

#include <functional>

#include "daemon/report/messages.hpp"

namespace sweepd {

class ProblemList {
 public:
  /// `read_log` is called only for the first of a kind.
  void add(ReportedProblem problem, const std::function<std::string()>& read_log);

  std::vector<ReportedProblem> problems;
  std::size_t left_out = 0;

 private:
  std::map<Strings, std::size_t> index_of_kind_;
};

}  // namespace sweepd
