#pragma once

#include "results/profiles/timeline.hpp"

namespace sweepd {

/// Time by call stack. Node 0 is the root, and a parent comes before its children.
class StackTree {
 public:
  using Node = std::uint32_t;

  Node child(Node parent, std::string_view name);
  /// Time in the node itself, without its children.
  void add(Node node, double seconds) { frames_[node].own += seconds; }
  void scale(double factor);

  /// A differential flame graph of each side's mean, without the frames that are too narrow to see.
  static std::vector<Bar> flame(const std::vector<const StackTree*>& before,
                                const std::vector<const StackTree*>& after);

 private:
  struct Frame {
    Node parent = 0;
    NameId name = 0;
    double own = 0;
  };

  /// Adds the trees' frames to this one, and gives the mean time of each with its children.
  std::vector<double> merge(const std::vector<const StackTree*>& trees);

  NameTable names_;
  std::vector<Frame> frames_{Frame{}};
  std::unordered_map<std::uint64_t, Node> children_;
};

}  // namespace sweepd
