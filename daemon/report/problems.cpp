#include "daemon/report/problems.hpp"

#include "base/text.hpp"

namespace sweepd {
namespace {

/// Without the process ids, sizes and addresses by which two reports of one fault differ. Short numbers stay,
/// as an exit status is one.
std::string without_long_numbers(const std::string& reason) {
  Strings words = split_words(reason);
  for (std::string& word : words) {
    if (std::ranges::count_if(word, is_digit) > 3) word = "#";
  }
  return join(words, " ");
}

}  // namespace

void ProblemList::add(ReportedProblem problem, const std::function<std::string()>& read_log) {
  // They keep a report quick to write and to open.
  constexpr std::size_t kMostKinds = 100;
  constexpr std::size_t kMostNamed = 20;
  const Strings kind{std::string(name_of(problem.state)), without_long_numbers(problem.reason),
                     problem.was_run_again ? "earlier" : ""};
  if (const auto known = index_of_kind_.find(kind); known != index_of_kind_.end()) {
    ReportedProblem& first = problems[known->second];
    ++first.count;
    if (first.others.size() < kMostNamed) first.others.push_back(problem.title);
  } else if (problems.size() < kMostKinds) {
    index_of_kind_[kind] = problems.size();
    problem.log = read_log();
    problems.push_back(std::move(problem));
  } else {
    ++left_out;
  }
}

}  // namespace sweepd
