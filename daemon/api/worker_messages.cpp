#include "daemon/api/worker_messages.hpp"

#include "base/json.hpp"

namespace sweepd {

Json pack_measurements(const std::vector<Measurement>& measurements) {
  Json packed = Json::array();
  const auto kind_of = [](const Measurement& m) {
    return std::tie(m.metric, m.unit, m.variant, m.better, m.main, m.settings);
  };
  // A name and a value each, after whatever else differs from the one before.
  for (const Measurement& m : measurements) {
    if (packed.empty() || kind_of(m) != kind_of(*(&m - 1))) packed.emplace_back(kind_of(m));
    packed.emplace_back(m.benchmark);
    packed.emplace_back(m.value);
  }
  return packed;
}

std::vector<Measurement> unpack_measurements(const Json& packed) {
  std::vector<Measurement> measurements;
  Measurement next;
  for (const Json& item : packed) {
    if (item.is_array()) {
      next = {"", item.at(0), 0, item.at(1), item.at(3), item.at(4), item.at(2), item.at(5)};
    } else if (item.is_string()) {
      next.benchmark = item;
    } else {
      next.value = item;
      measurements.push_back(next);
    }
  }
  return measurements;
}

}  // namespace sweepd
