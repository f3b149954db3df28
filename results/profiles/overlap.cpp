#include "results/profiles/overlap.hpp"

#include <algorithm>

namespace sweepd {

std::vector<double> busy_parts(const std::deque<GpuWork>& work, const std::vector<CauseKind>& kinds) {
  struct Edge {
    Nanos time = 0;
    std::uint32_t index = 0;
    std::int16_t device = 0;
    bool is_end = false;
  };
  std::vector<Edge> edges;
  edges.reserve(2 * work.size());
  for (std::uint32_t i = 0; i < work.size(); ++i) {
    edges.push_back({work[i].start, i, work[i].device, false});
    edges.push_back({work[i].end, i, work[i].device, true});
  }
  std::ranges::sort(edges, {},
                    [](const Edge& edge) { return std::tuple(edge.device, edge.time, edge.is_end); });

  // By kind, in order of precedence: how many run, and what one that had always run would have been given.
  std::array<int, 3> running{};
  std::array<double, 3> given{};
  std::vector<double> parts(work.size());
  Nanos last = 0;
  for (const auto& edge : edges) {
    const auto* const first = std::ranges::find_if(running, [](int count) { return count > 0; });
    if (first != running.end()) {
      given.at(static_cast<std::size_t>(first - running.begin())) +=
          static_cast<double>(edge.time - last) / *first;
    }
    last = edge.time;
    const auto kind = static_cast<std::size_t>(kinds[edge.index]);
    running.at(kind) += edge.is_end ? -1 : 1;
    parts[edge.index] = edge.is_end ? (given.at(kind) - parts[edge.index]) * 1e-9 : given.at(kind);
  }
  return parts;
}

}  // namespace sweepd
