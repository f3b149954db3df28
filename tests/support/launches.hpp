#pragma once

#include "base/json.hpp"
#include "results/formats/launch_reader.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

/// The files of one launch, by name.
using Files = StringMap;

struct ReadLaunch : LaunchReading {
  std::vector<Measurement> measurements;

  /// "benchmark/variant metric value", for each main one.
  [[nodiscard]] Strings mains() const {
    Strings lines;
    for (const Measurement& m : measurements) {
      if (m.main)
        lines.push_back(formatted("{}{} {} {:g}", m.benchmark, m.variant.empty() ? "" : "/" + m.variant,
                                  m.metric, m.value));
    }
    return lines;
  }
};

inline ReadLaunch read_files(const Files& texts, const SeriesRules& rules = {}) {
  struct Sink : LaunchSink {
    void add(Measurement measurement) override { all.push_back(std::move(measurement)); }
    void end_file(const std::string& /*path*/, bool is_sound) override {
      if (!is_sound) all.resize(sound);
      sound = all.size();
    }
    void start_again() override {
      all.clear();
      sound = 0;
    }
    std::vector<Measurement> all;
    std::size_t sound = 0;
  };
  std::vector<LaunchFile> files;
  for (const auto& [name, text] : texts)
    files.push_back({name, may_hold_printed_results(name) ? channel_of_log(name) : Channel::kFile,
                     [content = NamedText{name, text}] { return content; }});
  Sink sink;
  const LaunchReading reading = read_launch(files, rules, sink);
  return {reading, sink.all};
}

/// What `vllm bench serve` saves, with these changes.
inline std::string served(const Json& changes = Json::object()) {
  Json record{{"model_id", "chat"},
              {"num_prompts", 200},
              {"request_rate", 4.0},
              {"completed", 200},
              {"total_input_tokens", 200 * 512},
              {"total_output_tokens", 200 * 128},
              {"request_throughput", 4.0},
              {"output_throughput", 500.0},
              {"median_ttft_ms", 40.0},
              {"p99_ttft_ms", 90.0}};
  record.update(changes);
  return dump_json(record) + "\n";
}

}  // namespace sweepd
