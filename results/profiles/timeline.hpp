#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>

#include "results/profiles/explanation.hpp"

// What a trace holds, whichever tool wrote it.
namespace sweepd {

using Nanos = std::int64_t;
using NameId = std::uint32_t;

constexpr std::size_t kMostProfileEvents = 20'000'000;
constexpr std::int64_t kNoCorrelation = -1;
constexpr std::uint8_t kUnknownStream = 0;

/// Each text once. The empty one is number 0.
class NameTable {
 public:
  NameTable() { id_of(""); }
  NameTable(NameTable&&) noexcept = default;
  NameTable& operator=(NameTable&&) = default;
  NameTable(const NameTable&) = delete;
  NameTable& operator=(const NameTable&) = delete;
  ~NameTable() = default;

  NameId id_of(std::string_view text);
  [[nodiscard]] const std::string& operator[](NameId id) const { return texts_[id]; }
  [[nodiscard]] std::size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, NameId> ids_;
  Bytes bytes_ = 0;
};

enum class WorkKind : std::uint8_t { kKernel, kCopy, kFill };

struct GpuWork {
  Nanos start = 0;
  Nanos end = 0;
  std::int64_t correlation = kNoCorrelation;  ///< Shared with the call that launched it.
  NameId name = 0;
  std::int16_t device = 0;
  WorkKind kind = WorkKind::kKernel;
  std::uint8_t stream = kUnknownStream;  ///< Numbered as they are met.
};

enum class SpanKind : std::uint8_t { kStep, kRange, kPython, kOperator, kCall };

struct HostSpan {
  Nanos start = 0;
  Nanos end = 0;
  std::int64_t correlation = kNoCorrelation;
  NameId name = 0;
  std::uint16_t thread = 0;
  SpanKind kind = SpanKind::kOperator;
};

struct Timeline {
  NameTable names;
  std::deque<GpuWork> work;
  std::deque<HostSpan> spans;
  std::map<int, std::string> cards;  ///< By device.
  std::optional<std::int64_t> ranks;
  Strings notes;

  /// These pass over an event whose times cannot be real, and refuse one past the limit.
  void add(const GpuWork& event);
  void add(const HostSpan& event);
  std::uint16_t thread_named(std::string_view name);

 private:
  [[nodiscard]] bool admits(Nanos start, Nanos end) const;

  NameTable threads_;
};

}  // namespace sweepd
