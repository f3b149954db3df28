#pragma once

#include "base/types.hpp"

namespace sweepd {

// Far above real use; docs/operating.md states them.
constexpr Bytes kMaxYamlSize = kMiB;
constexpr int kMaxYamlDepth = 32;
constexpr std::size_t kMaxYamlNodes = 100'000;
constexpr Bytes kMaxYamlExpandedSize = 8 * kMiB;
constexpr Bytes kMaxConfigSize = 4 * kMiB;
constexpr Bytes kMaxSweepSize = 32 * kMiB;
constexpr std::size_t kMaxConfigLines = 200'000;
constexpr std::size_t kMaxIncludedFiles = 100;
constexpr std::size_t kMaxTasks = 100'000;
constexpr std::size_t kMaxMatrixAdjustments = 1000;
/// Of a job's `extract`, and of its `reject`.
constexpr std::size_t kMaxPatterns = 100;
constexpr std::size_t kMaxNameLength = 200;
/// Of the files that differ from a repository's last commit, for `ref: WORKTREE`.
constexpr Bytes kMaxUncommittedSize = 256 * kMiB;
constexpr std::size_t kMaxUncommittedFiles = 50'000;
/// Linux allows 128 KiB for one argument or variable.
constexpr Bytes kMaxTextSize = 48 * kKiB;

/// How often a step runs again after the host has lost it.
constexpr int kMaxRerunsAfterLoss = 3;

}  // namespace sweepd
