// Prints a JSON line for each model of a sweep's answers.
#include <cstdio>

#include "base/json.hpp"
#include "tests/support/simulated_answers.hpp"

namespace sweepd {
namespace {

void print_tally(const std::string& model, const AnswerTally& tally) {
  Json row{{"model", model}, {"different", 0}};
  for (const auto& [verdict, percent] : tally)
    row[std::string(name_of(verdict))] = std::round(10 * percent) / 10;
  std::puts(dump_json(row).c_str());
  std::fflush(stdout);
}

void simulate_all_arrays() {
  const std::vector<std::pair<std::string, ArrayModel>> noises{
      {"0.1% noise", {.noise = 0.001}},
      {"one value with 0.1% noise", {.size = 1, .noise = 0.001}},
      {"either of two answers", {.race = 0.5}},
      {"a race in 16% of launches", {.race = 0.16}},
      {"unseeded", {.noise = 100}}};
  for (auto [name, model] : noises) {
    for (const int arrays : {1, 100}) {
      for (const int configs : {2, 5}) {
        model.arrays = arrays;
        model.configs = configs;
        print_tally(formatted("identical, {} arrays, {} configs, {}", arrays, configs, name),
                    simulate_arrays(model, arrays == 1 ? 4000 : 1000));
      }
    }
  }
  for (const int configs : {2, 5}) {
    for (const double noise : {0.0, 0.001})
      print_tally(formatted("a fault of 1% in 1 of 100 arrays, {} configs, {}% noise", configs, 100 * noise),
                  simulate_arrays({.arrays = 100, .configs = configs, .noise = noise, .fault = 0.01}, 100));
  }
}

void simulate_all_scores() {
  for (auto [name, model] : score_noises()) {
    for (const int configs : {5, 2}) {
      model.configs = configs;
      print_tally(formatted("identical, scores, {} configs, {}", configs, name),
                  simulate_scores(model, 2000));
    }
    model.drop = 0.035;
    print_tally("a drop of 3.5 points, " + name, simulate_scores(model, 2000));
  }
}

}  // namespace
}  // namespace sweepd

int main() try {
  sweepd::simulate_all_arrays();
  sweepd::simulate_all_scores();
  return 0;
} catch (const std::exception&) {
  return 1;
}
