#include "results/identity/metric_names.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <unordered_map>

#include "base/text.hpp"
#include "results/series/units.hpp"

namespace sweepd {
namespace {

enum class Sense { kNone, kTime, kRate, kGain, kCost, kMemory, kEither };

Sense sense_of(const std::string& word) {
  static const auto senses = [] {
    std::unordered_map<std::string, Sense> all;
    const auto add = [&](Sense sense, std::string_view words) {
      for (const std::string& one : split_words(words)) all[one] = sense;
    };
    add(Sense::kTime,
        "time times latency latencies duration elapsed runtime walltime wallclock cputime ttft ttst tpot itl "
        "e2el ttfb ttfo rtt delay cycles");
    add(Sense::kRate,
        "throughput throughputs goodput tput thpt bandwidth bw algbw busbw speed speedup speedups qps rps "
        "tps fps ips "
        "sps "
        "wps iops kbps mbps gbps tbps gibps mflops gflops tflops pflops tops mfu hfu ipc rtfx");
    add(Sense::kGain,
        "accuracy acc top1 top5 f1 auc auroc recall bleu rouge rouge1 rouge2 rougel miou iou dice psnr ssim "
        "snr "
        "score reward efficiency eff occupancy utilization utilisation util compression pass passed success "
        "successful completed hit hits acceptance accept accepted saving savings saved reduction improvement "
        "gain captured coverage free available");
    add(Sense::kCost,
        "error errors err fail fails failed failure failures miss misses loss perplexity ppl wer cer mse "
        "rmse mae "
        "brier fid overhead slowdown degradation drop dropped cost energy power joules watts instructions "
        "instruction breaks recompiles recompilations fallbacks skips spills stalls stall faults allocs "
        "allocations retries timeouts preemptions conflicts fragmentation jitter rtf");
    add(Sense::kMemory, "memory mem cmem gmem rss vram hbm footprint bytes allocated reserved");
    // A ratio may be either way up, and "gbs" is a rate or a size.
    add(Sense::kEither, "ratio delta diff change relative gbs");
    return all;
  }();
  const auto found = senses.find(word);
  return found == senses.end() ? Sense::kNone : found->second;
}

bool is_time_unit(const std::string& word) {
  return !is_one_of(word, {"min", "ps", "hr"}) && in_seconds(1, word).has_value();
}

std::string memory_unit(const std::string& word) {
  static const StringMap units{{"bytes", "B"}, {"kb", "kB"},   {"mb", "MB"},   {"gb", "GB"},
                               {"tb", "TB"},   {"kib", "KiB"}, {"mib", "MiB"}, {"gib", "GiB"}};
  return value_or(units, word);
}

bool is_work(const std::string& word) {
  return !memory_unit(word).empty() ||
         is_one_of(word,
                   {"token",   "tokens", "tok",   "toks", "sample", "samples", "image", "images",  "img",
                    "imgs",    "item",   "items", "byte", "frame",  "frames",  "req",   "reqs",    "requests",
                    "queries", "it",     "iters", "ops",  "flop",   "flops",   "steps", "elements"});
}

std::string unit_of_rate(const std::string& word) {
  static const StringMap units{{"mbps", "MB/s"},      {"gbps", "GB/s"},      {"tbps", "TB/s"},
                               {"gibps", "GiB/s"},    {"mflops", "MFLOP/s"}, {"gflops", "GFLOP/s"},
                               {"tflops", "TFLOP/s"}, {"pflops", "PFLOP/s"}};
  return value_or(units, word);
}

MetricMeaning per_second(const std::string& counted) {
  const std::string unit = (memory_unit(counted).empty() ? counted : memory_unit(counted)) + "/s";
  const bool is_bad = sense_of(counted) == Sense::kCost && !counted.starts_with("instruction");
  return is_bad ? MetricMeaning{Better::kLower, Quantity::kOther, unit}
                : MetricMeaning{Better::kHigher, Quantity::kRate, unit};
}

using Words = std::span<const std::string>;

/// The meaning of the last two words, where the last has none alone.
std::optional<MetricMeaning> meaning_of_pair(const std::string& first, const std::string& last) {
  if ((last == "s" || last == "sec") && is_work(first)) return per_second(first);
  if (last == "rate" && is_work(first)) return MetricMeaning{Better::kHigher, Quantity::kRate};
  if (last == "ratio" && (sense_of(first) == Sense::kGain || is_one_of(first, {"speedup", "footprint"})))
    return MetricMeaning{Better::kHigher};
  if (last == "ratio" && sense_of(first) == Sense::kCost) return MetricMeaning{Better::kLower};
  if (last.starts_with("util") && sense_of(first) == Sense::kMemory) return MetricMeaning();
  if (last == "size" && is_one_of(first, {"binary", "code", "model", "file", "heap", "engine"}))
    return MetricMeaning{Better::kLower, Quantity::kMemory};
  return std::nullopt;
}

std::string first_unit(Words words, const std::function<std::string(const std::string&)>& unit_of) {
  for (const std::string& word : words) {
    if (std::string unit = unit_of(word); !unit.empty()) return unit;
  }
  return "";
}

/// In "latency_cache_hit", the last word may only say which latency. Words of change, such as "speedup", do
/// not.
bool is_contradicted(Words before, const std::string& last) {
  if (before.empty() || contains_any(last, {"speedup", "sav", "reduction", "improvement", "gain", "eff",
                                            "overhead", "slowdown", "degradation", "drop", "loss"}))
    return false;
  const Sense sense = sense_of(last);
  if (last == "pass" &&
      is_one_of(before.back(), {"forward", "backward", "fwd", "bwd", "single", "first", "second"}))
    return true;
  if (last == "score" && sense_of(before.back()) == Sense::kCost) return true;
  const Sense opposite = sense == Sense::kCost                                    ? Sense::kRate
                         : sense == Sense::kGain || last == "bw" || last == "ipc" ? Sense::kTime
                                                                                  : Sense::kNone;
  return opposite != Sense::kNone && std::any_of(before.begin(), before.end(), [&](const std::string& word) {
           return sense_of(word) == opposite;
         });
}

/// English puts the thing itself last: "compile time speedup" is a speed-up. Nothing if no word tells.
std::optional<MetricMeaning> meaning_of_phrase(Words words) {
  const auto time_unit = [](const std::string& word) { return is_time_unit(word) ? word : ""; };
  bool names_memory = false;
  for (std::size_t at = words.size(); at-- > 0;) {
    const std::string& word = words[at];
    if (auto pair = at > 0 ? meaning_of_pair(words[at - 1], word) : std::nullopt) return pair;
    // Alone, "s" and "h" are as likely to be the size of a model.
    if (at + 1 == words.size() && is_time_unit(word) && word.size() > 1)
      return MetricMeaning{Better::kLower, Quantity::kTime, word};
    const Sense sense = sense_of(word);
    names_memory |= sense == Sense::kMemory || !memory_unit(word).empty();
    if (is_contradicted(words.first(at), word)) return MetricMeaning();
    switch (sense) {
      case Sense::kTime:
        return MetricMeaning{Better::kLower, Quantity::kTime,
                             word == "cycles" ? word : first_unit(words.subspan(at), time_unit)};
      case Sense::kRate: return MetricMeaning{Better::kHigher, Quantity::kRate, unit_of_rate(word)};
      case Sense::kGain: return MetricMeaning{Better::kHigher};
      case Sense::kCost: return MetricMeaning{Better::kLower};
      case Sense::kEither: return MetricMeaning();
      default: break;
    }
  }
  if (!names_memory) return std::nullopt;
  return MetricMeaning{Better::kLower, Quantity::kMemory, first_unit(words, memory_unit)};
}

/// "tokens per second", "time per step".
std::optional<MetricMeaning> meaning_of_quotient(Words above, const std::string& below) {
  const std::string& counted = above.back();
  const bool is_cost_of_time = sense_of(counted) == Sense::kTime || is_time_unit(counted);
  if (is_one_of(below, {"s", "sec", "second"}) && !is_cost_of_time) return per_second(counted);
  if (in_seconds(1, below) && !is_cost_of_time) {
    MetricMeaning rate = per_second(counted);
    rate.unit.clear();
    return rate;
  }
  if (is_one_of(below, {"cycle", "clock", "watt", "joule", "j", "dollar"}) && !is_cost_of_time)
    return MetricMeaning{Better::kHigher, Quantity::kRate};
  if (!memory_unit(below).empty() && is_work(counted) && memory_unit(counted).empty())
    return MetricMeaning{Better::kHigher};
  if (counted == "s") return MetricMeaning{Better::kLower, Quantity::kTime, "s"};
  return meaning_of_phrase(above);
}

/// What follows "per" or a word such as "at" qualifies the metric, unless nothing before it is one.
MetricMeaning meaning_of_words(Words words) {
  for (std::size_t at = 1; at + 1 < words.size(); ++at) {
    std::optional<MetricMeaning> head;
    if (words[at] == "per") head = meaning_of_quotient(words.first(at), words[at + 1]);
    if (is_one_of(words[at], {"to", "at", "vs", "over", "under", "with", "for"}))
      head = meaning_of_phrase(words.first(at));
    if (!head) continue;
    if (head->quantity == Quantity::kTime && head->unit.empty() && is_time_unit(words.back()))
      head->unit = words.back();
    return *head;
  }
  return meaning_of_phrase(words).value_or(MetricMeaning());
}

MetricMeaning meaning_of_unit(std::string_view unit) {
  if (in_seconds(1, unit) || in_seconds(1, trim(unit.substr(0, unit.find('/')))))
    return {Better::kLower, Quantity::kTime};
  if (is_one_of(lowercase(unit), {"flops", "hz"})) return {Better::kHigher, Quantity::kRate};
  if (parse_unit(unit).dimension == "B") return {Better::kLower, Quantity::kMemory};
  const MetricMeaning of_words = meaning_of_words(words_of_name(unit));
  const bool is_unread_rate =
      of_words.better == Better::kUnknown && parse_unit(unit).dimension.ends_with("/s");
  return is_unread_rate ? MetricMeaning{Better::kHigher, Quantity::kRate} : of_words;
}

}  // namespace

bool is_statistic_name(std::string_view name) {
  const std::string word = lowercase(name);
  return is_one_of(word, {"value", "mean", "avg", "average", "median", "min", "max", "best", "total"}) ||
         (word.starts_with('p') && parse_number(word.substr(1)));
}

Statistic statistic_in(std::string_view metric) {
  const auto is_number = [](std::string_view word) { return parse_integer(word).has_value(); };
  Statistic found;
  Strings kept;
  bool follows_percentile = false;
  for (const std::string& word : words_of_name(metric)) {
    const bool is_percentile = word.starts_with('p') && is_number(word.substr(1));
    if (is_percentile) {
      found.is_tail = word.size() > 2 && word[1] == '9';
    } else if (word == "percentile") {
      for (; !kept.empty() && is_number(kept.back()); kept.pop_back())
        found.is_tail = kept.back().starts_with('9');
    } else if (is_one_of(word, {"mean", "avg", "average"})) {
      found.is_tail = true;
    } else if (!is_one_of(word, {"value", "median", "min", "best"}) &&
               !(follows_percentile && is_number(word))) {
      kept.push_back(word);
    }
    follows_percentile = is_percentile;
  }
  if (kept != Strings{"time"}) found.measured = join(kept, " ");
  return found;
}

MetricMeaning meaning_of(std::string_view name, std::string_view unit) {
  if (const std::size_t open = name.rfind('('); name.ends_with(')') && open != std::string_view::npos) {
    if (unit.empty()) unit = name.substr(open + 1, name.size() - open - 2);
    name = name.substr(0, open);
  }
  // Brackets hold a benchmark's parameters, unless they hold only a unit.
  std::string plain(name);
  if (const std::size_t open = plain.find('['), close = plain.rfind(']');
      close != std::string::npos && open < close) {
    const std::string_view inside = name.substr(open + 1, close - open - 1);
    const bool is_unit =
        in_seconds(1, inside) || inside.ends_with("/s") || !memory_unit(lowercase(inside)).empty();
    if (unit.empty() && is_unit && close + 1 == name.size()) unit = inside;
    plain.replace(open, close - open + 1, " ");
  }
  const Strings words = words_of_name(plain);
  MetricMeaning meaning = meaning_of_words(words);
  if (!unit.empty()) {
    const MetricMeaning of_unit = meaning_of_unit(unit);
    // "Free memory (GB)" and "time saved (s)" are gains, whatever their unit.
    const bool is_gain = meaning.better == Better::kHigher && meaning.quantity == Quantity::kOther &&
                         (of_unit.quantity == Quantity::kMemory || words.back().starts_with("sav"));
    if (of_unit.better != Better::kUnknown && !is_gain) meaning = of_unit;
    meaning.unit = unit;
  }
  meaning.is_spread = std::any_of(words.begin(), words.end(),
                                  [](const std::string& word) {
                                    return is_one_of(word, {"std", "stddev", "stdev", "stderr", "variance",
                                                            "cv", "iqr", "mad", "noise"});
                                  }) &&
                      (words.size() <= 1 || meaning.better != Better::kUnknown ||
                       is_one_of(words.back(), {"stddev", "stdev", "std"}));
  if (meaning.is_spread) {
    meaning.better = Better::kLower;
    meaning.quantity = Quantity::kOther;
  }
  return meaning;
}

std::string without_unit(const std::string& name) {
  const bool is_bracketed = name.ends_with(')') || name.ends_with(']');
  const std::size_t start = name.find_last_of(is_bracketed ? "([" : "_ -");
  if (start == std::string::npos || start == 0) return name;
  const std::string last = name.substr(start + 1, name.size() - start - (is_bracketed ? 2 : 1));
  const std::string named = meaning_of(name).unit;
  const bool is_its_unit = is_known_unit(named) && (lowercase(last) == lowercase(named) || last == "bytes");
  return is_its_unit ? std::string(trim(name.substr(0, start))) : name;
}

std::string meant_unit(const std::string& benchmark, const std::string& metric, const std::string& unit) {
  const bool is_plainly_time = metric == "time" || (is_statistic_name(metric) && !is_nameless(metric));
  if (!is_one_of(unit, {"", "s"}) || (unit == "s" && is_plainly_time)) return unit;
  const MetricMeaning named = meaning_of(is_nameless(metric) ? benchmark : metric);
  const bool names_time =
      in_seconds(1, named.unit) || (named.quantity == Quantity::kTime && named.unit.empty());
  return unit == "s" && names_time ? unit : named.unit;
}

}  // namespace sweepd
