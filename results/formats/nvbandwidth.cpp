// What nvbandwidth prints, and the JSON of its `--json`.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/figures.hpp"
#include "results/formats/formats.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

constexpr const char* kWaived = "nvbandwidth waived it, as the host lacks what it needs";

struct BandwidthMatrix {
  struct Link {  // NOLINT(bugprone-exception-escape): as any holder of a Json.
    std::string row;
    std::string column;
    Json value;
  };

  bool is_of_latency = false;
  std::vector<Link> links;
};

/// Each link is judged, since one slow link among 56 hardly moves their sum.
void add_bandwidth_matrix(const std::string& name, const BandwidthMatrix& matrix, const Json& sum,
                          Readings& readings) {
  const auto add = [&](const std::string& variant, const char* metric, const Json& value) {
    Figures figures(readings, {.benchmark = name, .variant = variant});
    figures.add(metric, value, matrix.is_of_latency ? "ns" : "GB/s",
                matrix.is_of_latency ? Better::kLower : Better::kHigher, true);
  };
  add("", "sum", sum);
  for (const BandwidthMatrix::Link& link : matrix.links) {
    std::string variant;
    add_to_variant(variant, "row", link.row);
    add_to_variant(variant, "column", link.column);
    // A device has no link to itself, nor to one that is no peer.
    if (link.value != "N/A") add(variant, matrix.is_of_latency ? "latency" : "bandwidth", link.value);
  }
}

bool describes_matrix(std::string_view line) {
  return contains(line, "GPU(column)") && contains_any(line, {"(GB/s)", "(ns)"});
}

class NvbandwidthLog {
 public:
  explicit NvbandwidthLog(Readings& readings) : readings_(readings) {}

  void take(const std::string& line) {
    const Strings words = split_words(line);
    if (words.empty()) return;
    if (words.size() == 2 && words[0] == "Running" && line.ends_with('.')) {
      finish();
      running_ = words[1].substr(0, words[1].size() - 1);
    } else if (words[0].starts_with("Waiv")) {
      readings_.pass_over(words.size() > 1 ? words[1] : "a test", kWaived);
      running_.clear();
    } else if (describes_matrix(line)) {
      matrix_ = BandwidthMatrix{contains(line, "(ns)")};
      columns_.clear();
    } else if (matrix_ && words.size() == 3 && words[0] == "SUM") {
      add_bandwidth_matrix(words[1], *matrix_, words[2], readings_);
      matrix_.reset();
      running_.clear();
    } else if (matrix_ && parse_integer(words[0])) {
      take_row(*matrix_, words);
    }
  }

  void finish() {
    if (matrix_ || !running_.empty())
      readings_.flag(running_.empty() ? "a test of nvbandwidth" : running_,
                     "it has no line 'SUM', so it failed or was cut short");
    matrix_.reset();
  }

 private:
  void take_row(BandwidthMatrix& matrix, const Strings& words) {
    if (columns_.empty()) {
      columns_ = words;
    } else if (words.size() != columns_.size() + 1) {
      readings_.flag(running_ + " row " + words[0], "it does not fit the heading of its table");
    } else {
      for (std::size_t at = 0; at < columns_.size(); ++at)
        matrix.links.push_back({words[0], columns_[at], words[at + 1]});
    }
  }

  Readings& readings_;
  std::string running_;  ///< The test that has yet to give a sum.
  std::optional<BandwidthMatrix> matrix_;
  Strings columns_;
};

bool is_nvbandwidth_log(std::string_view text) {
  return describes_matrix(text) && contains_any(text, {"\nSUM ", "nvbandwidth"});
}

void read_nvbandwidth_log(std::string_view text, const ReaderContext& context) {
  NvbandwidthLog log(context.readings);
  for (const std::string& line : split(text, '\n')) log.take(std::string(trim(line)));
  log.finish();
}

bool is_nvbandwidth_json(const Json& record) {
  return member(member(record, "nvbandwidth"), "testcases").is_array();
}

void read_nvbandwidth_json(const Json& record, const ReaderContext& context) {
  for (const Json& test : record.at("nvbandwidth").at("testcases")) {
    const std::string name = text_member(test, "name", "nvbandwidth");
    const std::string status = text_member(test, "status");
    if (status == "Waived") {
      context.readings.pass_over(name, kWaived);
      continue;
    }
    if (status != "Passed") {
      context.readings.flag(name, "its status is '" + status + "'");
      continue;
    }
    BandwidthMatrix matrix{contains(text_member(test, "bandwidth_description"), "(ns)")};
    for (const auto& row : member(test, "bandwidth_matrix").items()) {
      for (const auto& cell : row.value().items())
        matrix.links.push_back({row.key(), cell.key(), cell.value()});
    }
    add_bandwidth_matrix(name, matrix, member(test, "sum"), context.readings);
  }
}

}  // namespace

const TextFormat kNvbandwidthLogFormat{"nvbandwidth", is_nvbandwidth_log, read_nvbandwidth_log};
const JsonFormat kNvbandwidthJsonFormat{"nvbandwidth", is_nvbandwidth_json, read_nvbandwidth_json};

}  // namespace sweepd
