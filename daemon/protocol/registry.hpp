#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>
#include <vector>

namespace sweepd {

/// The implementations of one seam, in the order in which the features added them.
template <typename Seam>
class Registry {
 public:
  template <typename One, typename... Owners>
  One& add(Owners&... owners) {
    return static_cast<One&>(*all_.emplace_back(std::make_unique<One>(owners...)));
  }
  /// One that an earlier feature has added.
  template <typename One>
  [[nodiscard]] One& get() const {
    const auto is_it = [](const auto& one) { return dynamic_cast<One*>(one.get()) != nullptr; };
    return dynamic_cast<One&>(
        *all_.at(static_cast<std::size_t>(std::ranges::find_if(all_, is_it) - all_.begin())));
  }
  [[nodiscard]] auto begin() const { return all_.begin(); }
  [[nodiscard]] auto end() const { return all_.end(); }

  /// Asks each in turn, and returns the first answer that is not empty.
  template <typename Answer, typename... Parameters>
  [[nodiscard]] Answer first(Answer (Seam::*ask)(Parameters...),
                             std::type_identity_t<Parameters>... arguments) const {
    for (const auto& one : all_) {
      if (Answer answer = (*one.*ask)(arguments...)) return answer;
    }
    return {};
  }

 private:
  std::vector<std::unique_ptr<Seam>> all_;
};

}  // namespace sweepd
