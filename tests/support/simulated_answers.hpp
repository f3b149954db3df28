#pragma once

// Sweeps whose launches give made-up answers, judged by the product's own code.

#include <cstring>
#include <deque>

#include "base/format.hpp"
#include "results/answers/content_hash.hpp"
#include "results/answers/files/question_table.hpp"
#include "results/answers/judge/judge.hpp"
#include "tests/support/simulation.hpp"

namespace sweepd {

/// Makes answers, and holds their values in memory.
class AnswerMaker : public AnswerFiles {
 public:
  template <typename Value>
  const Answer* array(const std::string& type, const ArrayShape& shape, const std::vector<Value>& values) {
    std::string bytes(values.size() * sizeof(Value), '\0');
    std::copy_n(reinterpret_cast<const char*>(values.data()), bytes.size(), bytes.data());
    return keep({.kind = AnswerKind::kArray, .type = type, .shape = shape, .size = bytes.size()}, bytes);
  }
  const Answer* floats(const std::vector<float>& values) { return array("fp32", {values.size()}, values); }
  const Answer* text(const std::string& content) { return keep({.kind = AnswerKind::kText}, content); }

  const Answer* scores(const std::vector<double>& values) {
    Answer answer{.kind = AnswerKind::kScore};
    for (const double value : values) {
      answer.questions.ids.push_back(std::to_string(answer.total.count++));
      answer.total.value += value / static_cast<double>(values.size());
    }
    answer.questions.values = values;
    answer.total.spread = std::sqrt(std::max(answer.total.value * (1 - answer.total.value), 0.0));
    answer.hash =
        content_hash({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
    return add(std::move(answer));
  }

  const Answer* add(Answer answer) { return &answers_.emplace_back(std::move(answer)); }

  bool has(const Answer& answer) override { return contents_.contains(answer.hash); }
  void read(const Answer& stored, Bytes offset, std::span<char> into) override {
    contents_.at(stored.hash).copy(into.data(), into.size(), offset);
  }
  std::string text_of(const Answer& stored) override { return contents_.at(stored.hash); }

 private:
  const Answer* keep(Answer answer, const std::string& bytes) {
    answer.hash = content_hash(answer.type + shown_shape(answer.shape) + bytes);
    contents_[answer.hash] = bytes;
    return add(std::move(answer));
  }

  std::deque<Answer> answers_;
  StringMap contents_;
};

/// The percent of sweeps whose worst verdict is each.
using AnswerTally = std::map<AnswerVerdict, double>;

/// `launch` gives an answer for the numbers of the answer and the config, where 0 is the baseline.
template <typename Launch>
AnswerVerdict worst_verdict(AnswerMaker& maker, int answers, int configs, int rounds, const Launch& launch) {
  std::vector<AnswerCase> cases;
  for (int answer = 0; answer < answers; ++answer) {
    AnswerCase& one = cases.emplace_back(AnswerCase{{.name = std::to_string(answer)}});
    for (int config = 0; config < configs; ++config) {
      AnswerLaunches& side = config == 0 ? one.baseline : one.configs[std::to_string(config)];
      for (int round = 0; round < rounds; ++round) side.push_back(launch(answer, config));
    }
  }
  return judge_answers(cases, maker).front().verdict;
}

struct ArrayModel {
  int arrays = 1;
  int configs = 2;
  std::size_t size = 16;
  double noise = 0;  ///< Of each value, in each launch.
  double race = 0;   ///< The share of the launches that give another answer, always the same one.
  double fault = 0;  ///< By which the last config's first array is too large.
  int rounds = 4;
};

inline AnswerTally simulate_arrays(const ArrayModel& model, int sweeps) {
  Noise noise(1);
  AnswerTally tally;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    AnswerMaker maker;
    std::vector<double> truth(model.size);
    for (double& value : truth) value = noise.normal();
    const auto launch = [&](int array, int config) {
      const double fault = array == 0 && config == model.configs - 1 ? model.fault : 0;
      // Each array's race has a size of its own, so that their separations do not tie.
      const double factor = 1 + fault + (noise.chance(model.race) ? 0.01 * (1 + array / 100.0) : 0);
      std::vector<float> values;
      values.reserve(truth.size());
      for (const double value : truth)
        values.push_back(
            static_cast<float>(value * factor + (model.noise > 0 ? model.noise * noise.normal() : 0)));
      return maker.floats(values);
    };
    tally[worst_verdict(maker, model.arrays, model.configs, model.rounds, launch)] += 100.0 / sweeps;
  }
  return tally;
}

/// 1,319 questions, of which 80% are right. Some are on the edge: each draw of those is the toss of a coin.
struct ScoreModel {
  double flip = 0.02;             ///< The share of the questions on which two draws disagree.
  double steady_share = 0;        ///< Of those, the share that a config draws once for all its launches.
  bool has_bad_launches = false;  ///< One launch in four loses 3 points.
  int configs = 2;
  double drop = 0;  ///< Of the last config.
};

inline void lose_three_points(std::vector<double>& values, Noise& noise) {
  for (double& value : values) value = noise.chance(0.03 / 0.8) ? 0 : value;
}

inline void toss_coins(std::span<double> values, double chance, Noise& noise) {
  for (double& value : values) value = noise.chance(chance) ? 1 : 0;
}

inline AnswerTally simulate_scores(const ScoreModel& model, int sweeps) {
  constexpr std::size_t kQuestions = 1319;
  const auto on_edge = static_cast<std::size_t>(2 * model.flip * kQuestions);
  const auto steady = static_cast<std::size_t>(model.steady_share * static_cast<double>(on_edge));
  const auto sure = static_cast<std::size_t>((0.8 - model.flip) * kQuestions);
  Noise noise(1);
  AnswerTally tally;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    AnswerMaker maker;
    std::map<int, std::vector<double>> own;
    const auto launch = [&](int /*answer*/, int config) {
      // A drop tilts the coins, and what they cannot give is taken from the sure questions.
      const double drop = config == model.configs - 1 ? model.drop : 0;
      const double tilt = std::min(drop, model.flip);
      const double chance = 0.5 - tilt * kQuestions / static_cast<double>(on_edge);
      if (!own.contains(config)) {
        own[config].resize(kQuestions);
        toss_coins(std::span(own[config]).first(steady), chance, noise);
        std::fill_n(own[config].begin() + static_cast<std::ptrdiff_t>(on_edge),
                    sure - static_cast<std::size_t>(std::lround((drop - tilt) * kQuestions)), 1);
      }
      std::vector<double> values = own[config];
      toss_coins(std::span(values).subspan(steady, on_edge - steady), chance, noise);
      if (model.has_bad_launches && noise.chance(0.25)) lose_three_points(values, noise);
      return maker.scores(values);
    };
    tally[worst_verdict(maker, 1, model.configs, 4, launch)] += 100.0 / sweeps;
  }
  return tally;
}

inline std::vector<std::pair<std::string, ScoreModel>> score_noises() {
  return {{"deterministic, 2% flip", {0.02, 1}},
          {"deterministic, 13% flip", {0.13, 1}},
          {"noisy, 2% flip", {0.02, 0}},
          {"noisy, 13% flip", {0.13, 0}},
          {"13% flip, half of it deterministic", {0.13, 0.5}},
          {"noisy, 2% flip, bad launches", {0.02, 0, true}},
          {"13% flip, half deterministic, bad launches", {0.13, 0.5, true}}};
}

}  // namespace sweepd
