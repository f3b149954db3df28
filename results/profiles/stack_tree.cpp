#include "results/profiles/stack_tree.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace sweepd {

StackTree::Node StackTree::child(Node parent, std::string_view name) {
  constexpr std::size_t kMostFrames =
      500'000;  // Past it, time stays with the caller. Only the picture is coarser.
  const auto id = names_.id_of(name);
  const auto key = std::uint64_t{parent} << 32 | id;
  if (const auto found = children_.find(key); found != children_.end()) return found->second;
  if (frames_.size() >= kMostFrames) return parent;
  frames_.push_back({parent, id, 0});
  return children_[key] = static_cast<Node>(frames_.size() - 1);
}

void StackTree::scale(double factor) {
  for (auto& frame : frames_) frame.own *= factor;
}

std::vector<double> StackTree::merge(const std::vector<const StackTree*>& trees) {
  std::vector<double> times;
  for (const auto* tree : trees) {
    std::vector<Node> mine;
    for (const auto& frame : tree->frames_) {
      mine.push_back(mine.empty() ? 0 : child(mine[frame.parent], tree->names_[frame.name]));
      times.resize(frames_.size());
      times[mine.back()] += frame.own / static_cast<double>(trees.size());
    }
  }
  for (auto node = times.size(); node > 1; --node) times[frames_[node - 1].parent] += times[node - 1];
  return times;
}

std::vector<Bar> StackTree::flame(const std::vector<const StackTree*>& before,
                                  const std::vector<const StackTree*>& after) {
  constexpr double kNarrowest = 0.003;
  constexpr std::size_t kMostBars = 1500;
  StackTree both;
  auto old_times = both.merge(before);
  const auto new_times = both.merge(after);
  old_times.resize(new_times.size());
  const double least = kNarrowest * std::max(old_times.at(0), new_times.at(0));
  std::map<Node, std::vector<Node>> visible;
  for (Node node = 1; node < both.frames_.size(); ++node) {
    if (std::max(old_times[node], new_times[node]) > least)
      visible[both.frames_[node].parent].push_back(node);
  }
  const auto name_of_node = [&](Node node) -> const std::string& {
    return both.names_[both.frames_[node].name];
  };
  std::vector<Bar> bars;
  std::vector<std::pair<Node, int>> pending{{0, 0}};
  while (!pending.empty() && bars.size() < kMostBars) {
    const auto [node, depth] = pending.back();
    pending.pop_back();
    bars.push_back(
        {node == 0 ? "all" : one_line(name_of_node(node), 200), depth, old_times[node], new_times[node]});
    std::ranges::sort(visible[node], std::greater{}, name_of_node);
    for (const auto next : visible[node]) pending.emplace_back(next, depth + 1);
  }
  return bars;
}

}  // namespace sweepd
