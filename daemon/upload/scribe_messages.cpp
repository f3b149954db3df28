#include "daemon/upload/scribe_messages.hpp"

#include "base/error.hpp"
#include "base/json.hpp"

namespace sweepd {
namespace {

std::string ascii_json(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string as_python_spells(const Json& value) {
  if (value.is_boolean()) return value == true ? "True" : "False";
  return value.is_null() ? "None" : value.is_string() ? value.get<std::string>() : dump_json(value);
}

std::string required_field(const Json& parent, const char* key) {
  if (!parent.contains(key))
    fail(Fault::kInput, "Scribe's messages need \"{}\", which the result lacks", key);
  return as_python_spells(parent.at(key));
}

Json common_fields(const ScribeContext& context) {
  const Json& commit = member(context.result, "commit_info");
  const Json& machine = member(context.result, "machine_info");
  Json fields{{"benchmark_time", required_field(context.result, "datetime")}};
  for (const auto& [name, key] : {std::pair{"git_repo", "project"},
                                  {"git_commit_id", "id"},
                                  {"git_branch", "branch"},
                                  {"git_commit_time", "time"},
                                  {"git_dirty", "dirty"}})
    fields[name] = required_field(commit, key);
  for (const auto& [name, key] : {std::pair{"python_version", "python_implementation_version"},
                                  {"machine_kernel", "release"},
                                  {"machine_processor", "processor"},
                                  {"machine_hostname", "node"}})
    fields[name] = required_field(machine, key);
  for (const char* key : {"pytorch_version", "torchtext_version", "torchvision_version", "github_run_id",
                          "torchbench_score_version"})
    fields[key] = as_python_spells(member(machine, key));
  if (context.is_partial) fields["partial"] = "True";
  return fields;
}

bool is_sound_time(const Json& value) { return value.is_number() && value > 0; }

}  // namespace

Strings scribe_test_messages(const ScribeContext& context) {
  constexpr std::size_t kMostRounds = 100;
  Strings messages;
  Json normal = common_fields(context);
  for (const Json& test : context.result.at("benchmarks")) {
    for (const auto& [name, key] :
         {std::pair{"benchmark_group", "group"}, {"benchmark_name", "name"}, {"benchmark_class", "fullname"}})
      normal[name] = required_field(test, key);
    const Json& stats = member(test, "stats");
    Json figures;
    for (const char* key : {"stddev", "min", "median", "max", "mean"}) {
      if (is_sound_time(member(stats, key)) || (member(stats, key) == 0 && std::string_view(key) == "stddev"))
        figures[key] = stats.at(key);
    }
    if (figures.contains("median") || figures.contains("mean"))
      messages.push_back(ascii_json({{"float", figures},
                                     {"int", {{"rounds", member(stats, "rounds")}, {"time", context.time}}},
                                     {"normal", normal}}));
    std::size_t rounds = 0;
    for (const Json& time : member(stats, "data")) {
      if (rounds++ < kMostRounds && is_sound_time(time))
        messages.push_back(ascii_json(
            {{"float", {{"runtime", time}}}, {"int", {{"time", context.time}}}, {"normal", normal}}));
    }
  }
  return messages;
}

std::string scribe_score_message(const ScribeContext& context, const TorchBenchScore& score) {
  static const StringMap v1_names{{"total", "torchbench_score"},
                                  {"jit-speedup", "torchbench_score_jit_speedup"},
                                  {"subscore-cpu-train", "torchbench_subscore_cpu_train"},
                                  {"subscore-cpu-eval", "torchbench_subscore_cpu_infer"},
                                  {"subscore-cuda-train", "torchbench_subscore_gpu_train"},
                                  {"subscore-cuda-eval", "torchbench_subscore_gpu_infer"}};
  const bool is_v1 =
      std::any_of(score.begin(), score.end(), [](const auto& entry) { return entry.first == "jit-speedup"; });
  Json figures = Json::object();
  for (const auto& [key, value] : score) {
    if (value) figures[is_v1 ? value_or(v1_names, key, key) : "torchbench_score_" + key] = *value;
  }
  return ascii_json(
      {{"int", {{"time", context.time}}}, {"normal", common_fields(context)}, {"float", figures}});
}

std::string scribe_envelopes(const Strings& messages) {
  Json envelopes = Json::array();
  for (const std::string& message : messages)
    envelopes.push_back(
        {{"category", "perfpipe_pytorch_benchmarks"}, {"message", message}, {"line_escape", false}});
  return ascii_json(envelopes);
}

}  // namespace sweepd
