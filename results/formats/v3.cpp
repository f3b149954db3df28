// Records of the PyTorch benchmark database, schema v3.

#include "base/json.hpp"
#include "base/text.hpp"
#include "results/formats/formats.hpp"
#include "results/formats/requests.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/variant.hpp"

namespace sweepd {
namespace {

bool is_v3_record(const Json& record) {
  return member(record, "metric").is_object() && member(record, "metric").contains("name");
}

std::string v3_variant(const Json& record) {
  const Json& benchmark = member(record, "benchmark");
  Strings parts{text_member(benchmark, "name"), text_member(benchmark, "mode"),
                text_member(benchmark, "dtype"), text_member(member(record, "model"), "backend")};
  // The rest of extra_info counts only where it varies.
  for (const char* key : {"device", "quantization", "batch_size"}) {
    const Json& value = member(member(benchmark, "extra_info"), key);
    if (value.is_string() || value.is_number())
      parts.push_back(text_member(member(benchmark, "extra_info"), key));
  }
  std::erase(parts, "");
  return join(parts, " ");
}

/// vLLM keeps the rest of a serving run's results beside each metric.
Requests v3_requests(const Json& record) {
  const bool is_vllms = member(member(record, "benchmark"), "extra_info").contains("args");
  return is_vllms ? requests_of_vllm(member(record.at("metric"), "extra_info")) : Requests();
}

Settings v3_settings(const Json& record, const Readings& readings) {
  const Json& extra = member(member(record, "benchmark"), "extra_info");
  Settings settings = readings.new_settings();
  settings.add("", extra);
  settings.add("", member(member(record, "model"), "extra_info"));
  settings.add("inputs", record.value("inputs", Json::object()));
  if (member(record, "model").contains("type")) settings.add("type", record.at("model").at("type"));
  if (record.contains("shape")) settings.add("shape", record.at("shape"));
  v3_requests(record).note_work(settings);
  if (!extra.contains("args")) settings.add_unless_measured("", member(record.at("metric"), "extra_info"));
  return settings;
}

/// The list that names each of the record's values, with its key. Null if they are repeats.
std::pair<std::string, const Json*> names_of_values(const Json& record, std::size_t count) {
  for (const Json* holder :
       {&record, &member(record.at("metric"), "extra_info"),
        &member(member(record, "benchmark"), "extra_info"), &member(member(record, "model"), "extra_info")}) {
    for (const char* key : {"shape", "shapes", "input_shapes", "sizes", "x_vals"}) {
      const Json& list = member(*holder, key);
      // In extra_info, a "shape" of plain numbers is that of one tensor.
      if (list.is_array() && !list.empty() &&
          (holder == &record ||
           (list.size() == count && (!list.front().is_number() || std::string_view(key) != "shape"))))
        return {key, &list};
    }
  }
  return {};
}

/// Empty unless the record says that its values are of a benchmark that failed.
std::string v3_failure(const Json& record) {
  const Json& extra = member(member(record, "benchmark"), "extra_info");
  if (member(extra, "batch_size") == 0 || member(extra, "batch_size") == "0")
    return "a batch size of zero: the model failed";
  return v3_requests(record).failure();
}

class V3Record {
 public:
  V3Record(const Json& record, Readings& readings)
      : record_(record),
        readings_(readings),
        suite_(text_member(member(record, "benchmark"), "name")),
        is_tritonbench_(text_member(member(record, "model"), "type").starts_with("tritonbench")),
        is_helion_(suite_ == "Helion Benchmark") {
    const std::string model = text_member(member(record, "model"), "name", suite_);
    const std::string name = text_member(record.at("metric"), "name");
    if (model.empty() || name.empty())
      fail(Fault::kInput, R"(a v3 record needs a "name" under "model" and under "metric")");
    common_ = suite_ == "TorchInductor" ? dynamo_measurement(readings, model, name)
                                        : readings.interpret({model, name});
    if (suite_ == "TorchInductor") common_.main = true;
    // A statistic with no unit is taken for seconds only in sweepd's own format.
    if (is_statistic_name(name) && name != "value") {
      common_.unit = "";
      common_.better = meaning_of(model).better;
    }
    common_.variant = v3_variant(record);
    common_.settings = v3_settings(record, readings).text();
    common_.record = ++readings.records;
  }

  void read() {
    add_error_rate();
    if (const std::string failure = v3_failure(record_); !failure.empty())
      return readings_.drop(common_, failure);
    const Json& values = member(record_.at("metric"), "benchmark_values");
    if (values.empty()) return read_text();
    const auto [key, names] = names_of_values(record_, values.size());
    if (names == nullptr && !is_helion_) {
      for (const Json& value : values) add(common_, value);
      return;
    }
    const bool are_named = names != nullptr && names->size() == values.size();
    if (!are_named && values.size() > 1)
      readings_.doubt(
          formatted("the values of '{}' do not match a list of shapes, so they go by their position",
                    one_line(common_.benchmark, 60)));
    Settings settings = v3_settings(record_, readings_);
    std::size_t at = 0;
    for (const Json& value : values) {
      const std::string label = names == nullptr ? "shape" : key;
      const Json name = are_named ? names->at(at) : Json(formatted("#{}", at + 1));
      Measurement one = common_;
      // A setting would not count as varied once all shapes but one have failed.
      if (is_helion_ && values.size() > 1) {
        add_to_variant(one.variant, label, name);
      } else {
        settings.add(label, name);
      }
      one.settings = settings.text();
      one.record = ++readings_.records;
      add(std::move(one), value);
      ++at;
    }
  }

 private:
  void add_error_rate() {
    const std::optional<double> share = v3_requests(record_).error_rate();
    if (!share || !readings_.served.insert({common_.benchmark, common_.variant, common_.settings}).second)
      return;
    Figures(readings_,
            {.benchmark = common_.benchmark, .variant = common_.variant, .settings = common_.settings})
        .add_error_rate(*share);
  }

  void read_text() {
    const Json& texts = member(member(record_.at("metric"), "extra_info"), "benchmark_values");
    const std::string text =
        texts.is_array() && !texts.empty() && texts.front().is_string() ? texts.front() : "no value";
    if (common_.metric == "accuracy" && !texts.empty()) {
      add_dynamo_accuracy(readings_, common_.benchmark, common_.variant, text);
    } else if (texts.empty() || common_.better != Better::kUnknown) {
      readings_.drop(common_, text);
    } else {
      readings_.pass_over(common_, "it is a text, and no figure");
    }
  }

  void add(Measurement measurement, const Json& value) {
    if (is_helion_ && value.is_number()) {
      measurement.value = value;
      return readings_.unchecked[{measurement.benchmark, measurement.variant, measurement.settings}]
          .push_back(measurement);
    }
    if (value == 0 && (is_tritonbench_ || meaning_of(measurement.metric).quantity == Quantity::kMemory))
      return readings_.drop(std::move(measurement), "zero: it failed, or did not run");
    if (!is_tritonbench_ || !value.is_number()) return readings_.add(std::move(measurement), value);
    measurement.value = value;
    readings_.unnamed[{measurement.benchmark, measurement.variant, measurement.metric, measurement.settings}]
        .push_back(measurement);
  }

  const Json& record_;
  Readings& readings_;
  std::string suite_;
  bool is_tritonbench_;
  bool is_helion_;
  Measurement common_;
};

void read_v3_record(const Json& record, const ReaderContext& context) {
  V3Record(record, context.readings).read();
}

/// By the accuracy of its provider, which is the longest that its name begins with.
bool is_of_wrong_answer(const Measurement& figure, const std::vector<Measurement>& figures) {
  constexpr std::string_view kAccuracy = "accuracy";
  std::pair<std::size_t, bool> longest;
  for (const Measurement& one : figures) {
    if (one.metric.ends_with(kAccuracy) &&
        figure.metric.starts_with(one.metric.substr(0, one.metric.size() - kAccuracy.size())))
      longest = std::max(longest, {one.metric.size(), one.value == 0});
  }
  return longest.second;
}

void add_checked(Readings& readings) {
  for (const auto& [name, figures] : std::exchange(readings.unchecked, {})) {
    for (const Measurement& figure : figures) {
      const bool is_wrong = is_of_wrong_answer(figure, figures);
      if (figure.value != 0 && !is_wrong) {
        readings.add_number(figure, figure.value);
      } else {
        readings.drop(figure, figure.value == 0 ? "zero: it failed, or did not run" : "its answer was wrong");
      }
    }
  }
}

// If one of them gets worse, so does one of the ranks, whatever their order in the file.
void add_unnamed_by_size(Readings& readings) {
  for (auto& [name, namesakes] : std::exchange(readings.unnamed, {})) {
    std::sort(namesakes.begin(), namesakes.end(),
              [](const auto& a, const auto& b) { return a.value < b.value; });
    if (namesakes.size() > 1)
      readings.doubt(
          "TritonBench's v3 records do not name their shapes, so those of one kernel are numbered "
          "from the smallest value; its own JSON names them");
    for (Measurement& measurement : namesakes) {
      Json settings = parse_json(measurement.settings.empty() ? "{}" : measurement.settings);
      settings["rank"] = std::to_string(&measurement - namesakes.data() + 1);
      measurement.settings = dump_json(settings);
      readings.add_number(measurement, measurement.value);
    }
  }
}

}  // namespace

void add_held_v3_values(Readings& readings) {
  add_checked(readings);
  add_unnamed_by_size(readings);
}

const JsonFormat kV3Format{"v3", is_v3_record, read_v3_record};

}  // namespace sweepd
