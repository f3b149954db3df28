#include "results/answers/judge/ruler.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "results/answers/arrays/array_place.hpp"
#include "results/answers/text_answer.hpp"

namespace sweepd {
namespace {

std::pair<std::string_view, std::string_view> hashes_of(const Answer* one, const Answer* other) {
  return std::minmax<std::string_view>(one->hash, other->hash);
}

bool differ_only_in_precision(const Answer& one, const Answer& other) {
  const ElementType* first = find_element_type(one.type);
  const ElementType* second = find_element_type(other.type);
  return first != nullptr && second != nullptr && first->rounding != nullptr && second->rounding != nullptr &&
         first->parts == second->parts && one.shape == other.shape &&
         one.size / first->size == other.size / second->size;
}

std::string difference_of_form(const Answer* one, const Answer* other) {
  if (other == nullptr) return "it is missing";
  if (one == nullptr) return "the other side lacks it";
  if (other->kind == AnswerKind::kBroken || other->kind == AnswerKind::kOpaque) return other->remark;
  if (one->kind == AnswerKind::kBroken || one->kind == AnswerKind::kOpaque)
    return "on the other side, " + one->remark;
  if (one->kind != other->kind)
    return formatted("its kind is '{}', and not '{}'", name_of(other->kind), name_of(one->kind));
  if (one->shape != other->shape)
    return formatted("its shape is {}, and not {}", shown_shape(other->shape), shown_shape(one->shape));
  return formatted(
      "its type is {}, and not {}{}", other->type, one->type,
      differ_only_in_precision(*one, *other) ? "; with 'as' or a 'tolerance', its values are compared" : "");
}

}  // namespace

bool are_of_one_form(const Answer* one, const Answer* other) {
  if (one == nullptr || other == nullptr) return one == other;
  return one->kind == other->kind && one->type == other->type && one->shape == other->shape &&
         one->size == other->size;
}

bool Ruler::can_measure(const Answer* one, const Answer* other) const {
  return are_of_one_form(one, other) || ((rule_.tolerance || rule_.as) && one != nullptr &&
                                         other != nullptr && differ_only_in_precision(*one, *other));
}

double Ruler::spread_within_rows() {
  if (first_ == nullptr || first_->kind != AnswerKind::kArray) return INFINITY;
  if (!spread_within_rows_) spread_within_rows_ = sweepd::spread_within_rows(*files_, *first_, yardstick());
  return *spread_within_rows_;
}

const Yardstick& Ruler::yardstick() {
  if (yardstick_) return *yardstick_;
  if (first_ == nullptr || !first_->has_file() || !files_->has(*first_)) return yardstick_.emplace();
  return yardstick_.emplace(first_->kind == AnswerKind::kText
                                ? yardstick_of_text(files_->text_of(*first_), rule_)
                                : yardstick_of_array(*files_, *first_, rule_));
}

std::optional<AnswerGap> Ruler::plain_gap(const Answer* one, const Answer* other) {
  if (!can_measure(one, other)) return AnswerGap{INFINITY};
  if (one == nullptr || one->hash == other->hash || one->is_of_questions()) return AnswerGap();
  if (!one->has_file() || !can_measure(one, first_)) return AnswerGap{kUnequalDistance};
  if (const auto known = gaps_.find(hashes_of(one, other)); known != gaps_.end()) return known->second;
  const bool must_be_equal =
      one->kind == AnswerKind::kArray && !rule_.tolerance &&
      (find_element_type(one->type) == nullptr || find_element_type(one->type)->rounding == nullptr);
  if (!must_be_equal && files_->has(*one) && files_->has(*other) && files_->has(*first_)) return std::nullopt;
  lacks_files_ |= !must_be_equal;
  return gaps_[hashes_of(one, other)] = {kUnequalDistance};
}

void Ruler::measure(std::span<const AnswerPair> pairs) {
  if (first_->kind == AnswerKind::kText) {
    for (const auto& [one, other] : pairs)
      gaps_[hashes_of(one, other)] =
          measure_texts(files_->text_of(*one), files_->text_of(*other), yardstick());
    return;
  }
  const std::vector<AnswerGap> gaps = measure_arrays(*files_, yardstick(), pairs);
  for (std::size_t at = 0; at < pairs.size(); ++at)
    gaps_[hashes_of(pairs[at].first, pairs[at].second)] = gaps[at];
}

void Ruler::prepare(const AnswerLaunches& some, const AnswerLaunches& others) {
  // From each side, so that their blocks stay in the CPU's cache.
  constexpr std::size_t kArraysAtOnce = 16;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<AnswerPair>> batches;
  std::set<std::pair<std::string_view, std::string_view>> taken;
  for (std::size_t row = 0; row < some.size(); ++row) {
    for (std::size_t column = 0; column < others.size(); ++column) {
      if (!plain_gap(some[row], others[column]) && taken.insert(hashes_of(some[row], others[column])).second)
        batches[{row / kArraysAtOnce, column / kArraysAtOnce}].emplace_back(some[row], others[column]);
    }
  }
  for (const auto& [place, pairs] : batches) measure(pairs);
}

AnswerGap Ruler::gap(const Answer* one, const Answer* other) {
  if (const auto plain = plain_gap(one, other)) return *plain;
  measure(std::array{AnswerPair(one, other)});
  return gaps_.at(hashes_of(one, other));
}

double Ruler::widest(const AnswerLaunches& launches) {
  prepare(launches, launches);
  double widest = 0;
  for (const Answer* one : launches) {
    for (const Answer* other : launches) widest = std::max(widest, distance(one, other));
  }
  return widest;
}

std::string Ruler::difference(const Answer* one, const Answer* other, double allowance) {
  if (!can_measure(one, other)) return difference_of_form(one, other);
  if (one == nullptr || !one->has_file() || !files_->has(*one) || !files_->has(*other))
    return "its bytes differ";
  if (one->kind == AnswerKind::kText)
    return measure_texts(files_->text_of(*one), files_->text_of(*other), yardstick()).place;
  return where_arrays_differ(*files_, yardstick(), {one, other}, gap(one, other), allowance);
}

}  // namespace sweepd
