#include "results/differences.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(Difference, name, before, after);

std::vector<Difference> differences(const StringMap& before, const StringMap& after) {
  StringMap all = before;
  overlay(all, after);
  std::vector<Difference> changes;
  for (const auto& [name, value] : all) {
    if (value_or(before, name) != value_or(after, name))
      changes.push_back({name, value_or(before, name), value_or(after, name)});
  }
  return changes;
}

std::string describe(const std::vector<Difference>& changes, std::size_t most) {
  const auto brief = [](const std::string& value) { return value.empty() ? "none" : one_line(value, 48); };
  Strings texts;
  for (const Difference& change : changes)
    texts.push_back(formatted("{} {} -> {}", change.name, brief(change.before), brief(change.after)));
  return join_some(texts, most);
}

}  // namespace sweepd
