#include "results/answers/launches.hpp"

#include <algorithm>
#include <set>

namespace sweepd {

const Answer* find_answer(const AnswerList& list, const std::string& name) {
  const auto found = std::ranges::lower_bound(*list, name, {}, &Answer::name);
  return found != list->end() && found->name == name ? &*found : nullptr;
}

AnswerLaunches ConfigAnswers::of(const AnswerKey& key) const {
  AnswerLaunches launches;
  const auto place = places.find({key.job, key.cell});
  if (place == places.end()) return launches;
  for (const AnswerList& list : place->second) launches.push_back(find_answer(list, key.name));
  if (!are_launches_files) return launches;
  const auto has_questions = [](const Answer* one) { return one != nullptr && !one->questions.ids.empty(); };
  const bool is_by_question = std::ranges::any_of(launches, has_questions);
  std::erase_if(launches,
                [&](const Answer* one) { return one == nullptr || has_questions(one) != is_by_question; });
  return launches;
}

std::vector<AnswerKey> ConfigAnswers::keys() const {
  std::set<AnswerKey> keys;
  for (const auto& [place, lists] : places) {
    for (const AnswerList& list : std::set(lists.begin(), lists.end())) {
      for (const Answer& answer : *list) keys.insert({place.first, place.second, answer.name});
    }
  }
  return {keys.begin(), keys.end()};
}

}  // namespace sweepd
