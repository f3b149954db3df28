#include "results/answers/judge/closeness.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"
#include "results/answers/arrays/array_place.hpp"
#include "results/answers/judge/separation.hpp"

namespace sweepd {
namespace {

/// A launch of the config, with the baseline's launch that is nearest to it.
struct Approach {
  AnswerPair pair;
  AnswerGap gap;
};

class ClosenessJudge {
 public:
  ClosenessJudge(Ruler& ruler, const AnswerLaunches& baseline, const AnswerLaunches& config)
      : ruler_(ruler), baseline_(baseline), config_(config), all_(baseline) {
    append(all_, config);
  }

  JudgedAnswer judge() {
    if (std::ranges::all_of(all_, [](const Answer* one) { return one && one->kind == AnswerKind::kBroken; }))
      return unjudged(config_.front()->remark,
                      "mend the file, or give it {ignore: true} under the job's 'answers'");
    if (are_all_equal(all_)) return verdict(AnswerVerdict::kIdentical, "");
    if (std::ranges::all_of(all_, [](const Answer* one) { return one && one->kind == AnswerKind::kOpaque; }))
      return unjudged(
          config_.front()->remark + ", and unequal bytes prove nothing",
          "save it as npy, npz or safetensors, or give it {ignore: true} under the job's 'answers'");
    measure();
    if (ruler_.lacks_files()) return without_files();
    const auto beyond = static_cast<std::size_t>(std::ranges::count_if(
        approaches_, [&](const Approach& one) { return one.gap.distance > allowance_; }));
    if (beyond == config_.size()) return with_difference(AnswerVerdict::kDifferent, approaches_.front(), "");
    const std::string share = formatted("in {} of {} launches, ", beyond, config_.size());
    if (beyond > 0 && (allowance_ == 1 || std::isinf(approaches_.back().gap.distance)))
      return with_difference(AnswerVerdict::kUnstable, approaches_.back(), share);
    if (beyond > 0)
      return verdict(AnswerVerdict::kUnknown, share + "it is beyond the baseline's own variation");
    return within_allowance();
  }

 private:
  void measure() {
    ruler_.prepare(baseline_, all_);
    allowance_ = allowance_for(ruler_.widest(baseline_));
    for (const Answer* own : config_) {
      const Answer* nearest =
          std::ranges::min(baseline_, {}, [&](const Answer* one) { return ruler_.distance(one, own); });
      approaches_.push_back({{nearest, own}, ruler_.gap(nearest, own)});
    }
    std::ranges::stable_sort(approaches_, {}, [](const Approach& one) { return one.gap.distance; });
  }

  [[nodiscard]] JudgedAnswer verdict(AnswerVerdict verdict, std::string note) const {
    const Answer* own = first_given(config_);
    if (own != nullptr && own->kind == AnswerKind::kArray && !own->remark.empty())
      note += (note.empty() ? "" : "; ") + own->remark;
    return {.verdict = verdict, .note = std::move(note), .allowance = std::min(allowance_, kUnequalDistance)};
  }

  [[nodiscard]] JudgedAnswer unjudged(const std::string& note, const char* remedy) const {
    JudgedAnswer judged = verdict(AnswerVerdict::kUnknown, note);
    judged.remedy = remedy;
    return judged;
  }

  [[nodiscard]] JudgedAnswer without_files() const {
    JudgedAnswer judged = verdict(AnswerVerdict::kUnknown, "its bits differ, and its files are not kept");
    if (are_all_equal(baseline_)) judged.remedy = "compare the two as configs of one run";
    judged.lacks_files = true;
    return judged;
  }

  JudgedAnswer with_figures(JudgedAnswer judged, const AnswerGap& gap) {
    const Rounding* rounding = ruler_.yardstick().rounding;
    if (rounding == nullptr || first_given(baseline_)->kind != AnswerKind::kArray ||
        gap.distance >= kUnequalDistance)
      return judged;
    judged.rms = gap.rms / rounding->epsilon;
    judged.worst = gap.worst / rounding->epsilon;
    return judged;
  }

  JudgedAnswer with_difference(AnswerVerdict found, const Approach& shown, const std::string& opening) {
    const auto [one, other] = shown.pair;
    JudgedAnswer judged = verdict(found, opening + ruler_.difference(one, other, allowance_));
    if (one != nullptr && other != nullptr && one->has_file() && other->has_file())
      judged.pair = {file_name_of(*one), file_name_of(*other)};
    return ruler_.can_measure(one, other) ? with_figures(judged, shown.gap) : judged;
  }

  [[nodiscard]] JudgedAnswer without_guide() const {
    const auto faulty = std::ranges::count_if(
        baseline_, [](const Answer* one) { return one == nullptr || one->kind == AnswerKind::kBroken; });
    if (faulty > 0)
      return unjudged(
          formatted("it is missing or broken in {} of the baseline's {} launches", faulty, baseline_.size()),
          "have every launch save it whole, under one name");
    return verdict(
        AnswerVerdict::kUnknown,
        formatted("the baseline's own launches differ too much to tell; seed the job, with one seed for all "
                  "rounds{}",
                  baseline_.front()->kind == AnswerKind::kText ? ", and keep timings out of it" : ""));
  }

  /// As logits do, whose common offset makes any difference look small.
  bool is_large_beside_spread(const AnswerGap& gap) {
    constexpr double kLeastOfNote = 0.001;
    return gap.rms > kLeastOfNote && 4 * gap.rms > ruler_.spread_within_rows();
  }

  JudgedAnswer within_allowance() {
    const Yardstick& yardstick = ruler_.yardstick();
    const AnswerGap& gap = approaches_.back().gap;
    const bool is_wide = 2 * allowance_ * yardstick.rms_limit >= yardstick.spread;
    if (allowance_ >= kUnequalDistance || (allowance_ > 1 && is_wide)) return without_guide();
    if (gap.rms == 0)
      return with_figures(verdict(AnswerVerdict::kClose,
                                  gap.distance == 0 ? "its values are equal" : "it is within rounding"),
                          gap);
    const std::string size = formatted("it differs by {}", shown_share(gap.rms));
    const bool is_large = gap.distance <= 1 && allowance_ == 1 && is_large_beside_spread(gap);
    const char* beside = ", which is over a quarter of the spread within its rows";
    if (yardstick.is_stated)
      return with_figures(verdict(AnswerVerdict::kClose,
                                  is_large ? "borderline: " + size + beside : reason_for_close(gap, size)),
                          gap);
    if (yardstick.rounding != nullptr && !yardstick.rounding->is_measured)
      return verdict(AnswerVerdict::kUnknown,
                     size + ", and fp8 has no measured limit; give it a 'tolerance'");
    if (is_large)
      return unjudged(size + beside, "take the common offset off its values, as log_softmax does for logits");
    if (is_wide)
      return verdict(AnswerVerdict::kUnknown,
                     size + ", but its values are so alike that an answer to other inputs would pass too");
    return with_figures(verdict(AnswerVerdict::kClose, reason_for_close(gap, size)), gap);
  }

  std::string reason_for_close(const AnswerGap& gap, const std::string& size) {
    const Yardstick& yardstick = ruler_.yardstick();
    double own_rms = 0;
    for (const Answer* one : baseline_) own_rms = std::max(own_rms, ruler_.gap(baseline_.front(), one).rms);
    if (gap.distance > 1)
      return formatted("within-noise: {}, and the baseline from itself by {}", size, shown_share(own_rms));
    const std::string limit = yardstick.is_stated ? "its tolerance"
                              : yardstick.rounding == nullptr
                                  ? "rounding"
                                  : formatted("{}'s rounding", yardstick.rounding->name);
    const bool is_borderline = baseline_.front()->kind == AnswerKind::kArray &&
                               2 * gap.rms > yardstick.rms_limit && gap.rms > 3 * own_rms;
    if (is_borderline)
      return formatted("borderline: {}, where {} allows {}", size, limit, shown_share(yardstick.rms_limit));
    return formatted("{}, within {}", size, limit);
  }

  Ruler& ruler_;
  const AnswerLaunches& baseline_;
  const AnswerLaunches& config_;
  AnswerLaunches all_;
  double allowance_ = 1;
  std::vector<Approach> approaches_;  ///< The nearest first.
};

}  // namespace

const Answer* first_given(const AnswerLaunches& launches) {
  const auto found = std::ranges::find_if(launches, [](const Answer* one) { return one != nullptr; });
  return found == launches.end() ? nullptr : *found;
}

bool are_all_equal(const AnswerLaunches& launches) {
  return std::ranges::all_of(launches, [&](const Answer* one) {
    return are_of_one_form(one, launches.front()) && (one == nullptr || one->hash == launches.front()->hash);
  });
}

JudgedAnswer judge_closeness(Ruler& ruler, const AnswerLaunches& baseline, const AnswerLaunches& config) {
  return ClosenessJudge(ruler, baseline, config).judge();
}

}  // namespace sweepd
