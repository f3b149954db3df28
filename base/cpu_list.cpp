#include "base/cpu_list.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {

std::optional<CpuList> parse_cpu_list(std::string_view text) {
  CpuList cpus;
  for (const std::string& range : split_words(replace_all(text, ",", " "))) {
    const std::size_t dash = range.find('-');
    const auto first = parse_integer(range.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_integer(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= kMaxCpus) return std::nullopt;
    for (auto cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpus.end(), static_cast<int>(cpu));
  }
  return cpus;
}

std::string format_cpu_list(const CpuList& cpus, std::string_view separator) {
  Strings ranges;
  for (const int first : cpus) {
    if (cpus.contains(first - 1)) continue;
    int last = first;
    while (cpus.contains(last + 1)) ++last;
    ranges.push_back(first == last ? std::to_string(first) : formatted("{}-{}", first, last));
  }
  return join(ranges, separator);
}

CpuList without(CpuList cpus, const CpuList& removed) {
  std::erase_if(cpus, [&](int cpu) { return removed.contains(cpu); });
  return cpus;
}

}  // namespace sweepd
