// What Rust's criterion prints, the estimates.json that it saves, and the messages of cargo-criterion.
#include <re2/re2.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"

namespace sweepd {
namespace {

/// An estimate between the ends of its interval. Each has its own unit.
const RE2& estimate_line() {
  static const RE2 line(R"(^(.*?)\s*(time|thrpt): +\[\S+ +\S+ +(\S+) +(\S+) +\S+ +\S+\])");
  return line;
}

bool is_criterion_log(std::string_view text) {
  static const RE2 time(R"(time:   \[ *[\d.]+ \S*s +[\d.]+ \S*s )", RE2::Latin1);
  return RE2::PartialMatch(text, time);
}

class CriterionLog {
 public:
  explicit CriterionLog(Readings& readings) : readings_(readings) {}

  void take(const std::string& line) {
    static const RE2 warming_up("Benchmarking (.*): Warming up for ");
    std::string name;
    std::string kind;
    std::string value;
    std::string unit;
    if (RE2::PartialMatch(line, estimate_line(), &name, &kind, &value, &unit)) {
      // A long name has a line of its own.
      if (kind == "time") begin(trim(name).empty() ? previous_ : std::string(trim(name)));
      if (kind == "time" && figures_) figures_->add_cost("time", value, unit, true);
      if (kind == "thrpt" && figures_) figures_->add_gain("throughput", value, unit);
    } else if (contains_any(line, {"time:   [", "thrpt:  [", "change: ["}) && contains(line, "%")) {
      readings_.pass_over(name_, "it is criterion's own comparison with an earlier run");
    } else if (contains(line, "time:   [")) {
      readings_.flag(one_line(trim(line), 200), "the line is broken or cut off");
    } else if (RE2::PartialMatch(line, warming_up, &name)) {
      unfinished_.insert(name);
    }
    if (!trim(line).empty() && !line.starts_with("Benchmarking "))
      previous_ = line.starts_with(' ') ? "" : trim(line);
  }

  void finish() {
    for (const std::string& name : unfinished_) readings_.flag(name, "it began, and gave no time");
  }

 private:
  void begin(const std::string& name) {
    name_ = name;
    figures_.reset();
    if (name.empty()) return readings_.flag("a time of criterion's", "the line with its name is missing");
    unfinished_.erase(name);
    figures_.emplace(readings_, Measurement{.benchmark = name});
  }

  Readings& readings_;
  std::string previous_;  ///< The last line, if it may be a name.
  std::string name_;
  std::optional<Figures> figures_;
  std::set<std::string> unfinished_;
};

void read_criterion_log(std::string_view text, const ReaderContext& context) {
  CriterionLog log(context.readings);
  for (const std::string& line : split(text, '\n')) log.take(line);
  log.finish();
}

bool is_criterion_estimates(const Json& record) {
  return member(record, "mean").contains("point_estimate") && record.contains("median_abs_dev");
}

bool is_criterion_json(const Json& record) {
  return is_criterion_estimates(record) || member(record, "reason") == "benchmark-complete" ||
         member(record, "reason") == "group-complete";
}

/// The time that criterion prints is the slope, or the mean where it has none.
void read_criterion_json(const Json& record, const ReaderContext& context) {
  if (member(record, "reason") == "group-complete") return;
  const bool is_saved = is_criterion_estimates(record);
  const std::string name =
      is_saved ? criterion_place_in(context.folder).parent_path().string() : text_member(record, "id");
  Figures figures(context.readings, {.benchmark = name.empty() ? "criterion" : name});
  const auto add = [&](const char* metric, const char* key, bool is_main) {
    const Json& estimate = member(record, key);
    figures.add_cost(metric, member(estimate, is_saved ? "point_estimate" : "estimate"),
                     text_member(estimate, "unit", "ns"), is_main);
  };
  add("time", member(record, "slope").is_object() ? "slope" : "mean", true);
  for (const char* statistic : {"median", "mean"}) add(statistic, statistic, false);
}

}  // namespace

Path criterion_place_in(const Path& folder) {
  Path place;
  for (const Path& part : folder) place = part == "criterion" ? Path() : place / part;
  return place;
}

const TextFormat kCriterionLogFormat{"criterion", is_criterion_log, read_criterion_log};
const JsonFormat kCriterionJsonFormat{"criterion", is_criterion_json, read_criterion_json};

}  // namespace sweepd
