// What nccl-tests prints, and the JSON of its `-J`.

#include <re2/re2.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

/// "all_reduce" for "AllReduce" or "./all_reduce_perf"; else nothing.
std::string collective_in(std::string_view text) {
  const std::string letters = join(words_of_name(text), "");
  for (const char* name : {"all_reduce", "all_gather", "reduce_scatter", "alltoallv", "alltoall", "broadcast",
                           "sendrecv", "hypercube", "reduce", "scatter", "gather"}) {
    if (contains(letters, replace_all(name, "_", ""))) return name;
  }
  return "";
}

/// One run of one collective. It is held back, since its last line may condemn it.
struct NcclRun {
  std::string collective;
  std::size_t ranks = 0;
  /// As the JSON form has them.
  std::vector<Json> rows;
};

bool is_wrong(const Json& side) { return parse_number(text_member(side, "nwrong")).value_or(0) > 0; }

std::string nccl_variant(const NcclRun& run, const Json& row, const char* placement) {
  std::string variant = replace_all(placement, "_", "-");
  if (run.ranks > 0) add_to_variant(variant, "ranks", run.ranks);
  for (const char* key : {"size", "type", "redop", "root"}) {
    if (!is_one_of(text_member(row, key), {"none", "-1"})) add_to_variant(variant, key, member(row, key));
  }
  return variant;
}

void add_nccl_run(const NcclRun& run, bool has_failed, Readings& readings) {
  constexpr std::array kPlacements{"out_of_place", "in_place"};
  // Where the rows say which of them were wrong, the others stand.
  for (const Json& row : run.rows)
    has_failed &= !is_wrong(member(row, kPlacements[0])) && !is_wrong(member(row, kPlacements[1]));
  for (const Json& row : run.rows) {
    for (const char* placement : kPlacements) {
      const Json& side = member(row, placement);
      if (!side.is_object()) continue;
      if (text_member(row, "size") == "0") {
        readings.pass_over(run.collective, "a message of no bytes");
        continue;
      }
      const Measurement common{.benchmark = run.collective, .variant = nccl_variant(run, row, placement)};
      Figures figures(readings, common, has_failed || is_wrong(side) ? "its sums were wrong" : "");
      const char* time = side.contains("cpu_time") && !side.contains("time") ? "cpu_time" : "time";
      figures.add_cost(time, member(side, time), "us", true);
      figures.add_gain("algbw", member(side, "alg_bw"), "GB/s");
      figures.add_gain("busbw", member(side, "bus_bw"), "GB/s");
    }
  }
}

class NcclLog {
 public:
  explicit NcclLog(const ReaderContext& context) : context_(context) {}

  void take(std::string_view line) {
    const Strings words = split_words(replace_all(line, "#", "# "));
    if (words.empty()) return;
    if (words.front() != "#") return take_row(words);
    if (contains(line, "Out of bounds values")) return close(words.back() != "OK");
    const bool is_header = is_listed(words, "algbw") && is_listed(words, "busbw");
    if (is_header || contains_any(line, {"nThread", "Collective test starting"})) require_closed();
    if (is_header) take_header(words);
    if (contains(line, "Collective test starting")) run_.collective = collective_in(words.back());
    if (words.size() > 2 && words[1] == "Rank") ranks_.insert(words[2]);
  }

  void require_closed() const {
    if (!columns_.empty())
      fail(Fault::kInput,
           "the nccl-tests table has no line 'Out of bounds values' at its end, so the test was cut short");
  }

 private:
  void take_header(const Strings& words) {
    const StringMap as_in_json{
        {"algbw", "alg_bw"}, {"busbw", "bus_bw"}, {"wrong", "nwrong"}, {"cputime", "cpu_time"}};
    for (const std::string& word : words) {
      if (!is_one_of(word, {"#", "timestamp"})) columns_.push_back(value_or(as_in_json, word, word));
    }
  }

  void take_row(Strings words) {
    if (columns_.empty() || words.size() < 3 || !parse_integer(words[0]) || !parse_integer(words[1]) ||
        parse_number(words[2]))
      return;
    // Old releases leave it blank where nothing is reduced.
    if (columns_.size() > 3 && columns_[3] == "redop" && words.size() > 3 && parse_number(words[3]))
      words.insert(words.begin() + 3, "none");
    if (words.size() < columns_.size())
      return context_.readings.flag("the nccl-tests row of size " + words[0], "it is incomplete");
    Json& row = run_.rows.emplace_back();
    const char* placement = nullptr;
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      if (is_one_of(columns_[at], {"time", "cpu_time"}))
        placement = placement == nullptr ? "out_of_place" : "in_place";
      if (!is_one_of(columns_[at], {"out_of_place", "in_place"})) {
        if (placement == nullptr) {
          row[columns_[at]] = words[at];
        } else {
          row[placement][columns_[at]] = words[at];
        }
      }
    }
  }

  void close(bool has_failed) {
    if (run_.collective.empty()) run_.collective = collective_in(context_.stem);
    if (run_.collective.empty()) {
      run_.collective = ++unnamed_ == 1 ? "nccl" : formatted("nccl #{}", unnamed_);
      context_.readings.doubt(
          "this release of nccl-tests does not name its collective, so it is called 'nccl'; save each in a "
          "file such as all_reduce.log");
    }
    run_.ranks = std::exchange(ranks_, {}).size();
    add_nccl_run(std::exchange(run_, {}), has_failed, context_.readings);
    columns_.clear();
  }

  const ReaderContext& context_;
  NcclRun run_;
  std::set<std::string> ranks_;
  Strings columns_;
  int unnamed_ = 0;
};

bool is_nccl_log(std::string_view text) {
  static const RE2 header(R"(#[ \t]+size[ \t].*algbw[ \t]+busbw)", RE2::Latin1);
  return RE2::PartialMatch(text, header);
}

/// A pattern for whatever stands before the header's `#`, such as a rank, a host or a time, whose digits may
/// change.
std::string prefix_pattern(std::string_view text) {
  static const RE2 header(R"((?m)^([^#\n]{0,200})#[ \t]+size[ \t].*algbw)", RE2::Latin1);
  static const RE2 digits(R"(\d+)");
  std::string prefix;
  if (!RE2::PartialMatch(text, header, &prefix) || trim(prefix).empty()) return "";
  std::string pattern = RE2::QuoteMeta(std::string(trim(prefix)));
  RE2::GlobalReplace(&pattern, digits, R"(\\d+)");
  return "(?m)^[ \t]*" + pattern;
}

void read_nccl_log(std::string_view text, const ReaderContext& context) {
  static const RE2 launchers_prefix(R"((?m)^(\[\d+,\d+\] ?<\w+>:| *\d+: ))", RE2::Latin1);
  // It may be printed in the middle of a row.
  static const RE2 debug_line(R"([^\s:]+:\d+:\d+ (\[\d+\] )?NCCL .*\n)", RE2::Latin1);
  std::string bare(text);
  RE2::GlobalReplace(&bare, launchers_prefix, "");
  if (const std::string prefix = prefix_pattern(bare); !prefix.empty())
    RE2::GlobalReplace(&bare, RE2(prefix, RE2::Latin1), "");
  RE2::GlobalReplace(&bare, debug_line, "");
  NcclLog log(context);
  for (const std::string& line : split(bare, '\n')) log.take(line);
  log.require_closed();
}

bool is_nccl_json(const Json& record) {
  return record.contains("nccl_version") && member(record, "results").is_array();
}

void read_nccl_json(const Json& record, const ReaderContext& context) {
  const Json& arguments = member(record, "args");
  const bool has_program = arguments.is_array() && !arguments.empty() && arguments.front().is_string();
  NcclRun run{
      collective_in(has_program ? Path(arguments.front().get<std::string>()).filename().string() : ""),
      member(member(record, "config"), "devices").size(), record.at("results")};
  if (run.collective.empty()) run.collective = collective_in(context.stem);
  if (run.collective.empty()) run.collective = "nccl";
  const Json& is_okay = member(member(record, "out_of_bounds"), "okay");
  add_nccl_run(run, is_okay == "false" || is_okay == false, context.readings);
}

}  // namespace

const TextFormat kNcclLogFormat{"nccl-tests", is_nccl_log, read_nccl_log};
const JsonFormat kNcclJsonFormat{"nccl-tests", is_nccl_json, read_nccl_json};

}  // namespace sweepd
