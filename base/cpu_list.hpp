#pragma once

#include <set>

#include "base/types.hpp"

namespace sweepd {

using CpuList = std::set<int>;

/// The most that Linux can be built for.
constexpr int kMaxCpus = 8192;

/// "0-3,8" or "0-3 8". Empty text is the empty list.
std::optional<CpuList> parse_cpu_list(std::string_view text);
std::string format_cpu_list(const CpuList& cpus, std::string_view separator = ",");
CpuList without(CpuList cpus, const CpuList& removed);

}  // namespace sweepd
