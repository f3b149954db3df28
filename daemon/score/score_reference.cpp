#include "daemon/score/score_reference.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "results/formats/csv.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/read/yaml.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

/// `task = COMPUTER_VISION.CLASSIFICATION`
std::optional<ModelKind> kind_in_source(const std::string& source) {
  for (const std::string& line : split(source, '\n')) {
    const Strings sides = split(line.substr(0, line.find('#')), '=');
    const Strings parts =
        sides.size() == 2 && trim(sides[0]) == "task" ? split(trim(sides[1]), '.') : Strings();
    if (parts.size() == 2) return ModelKind{parts[0], parts[1]};
  }
  return std::nullopt;
}

double positive_number(const YamlNode& parent, const char* key) {
  const YamlNode* value = parent.find(key);
  const double number = value == nullptr ? 0 : parse_number(value->text).value_or(0);
  if (!(number > 0 && number < 1e300))
    reject(parent.location, "'{}' needs a '{}' above zero; is this the reference of the other version?",
           one_line(parent.key, 80), key);
  return number;
}

void read_v2_norms(const YamlNode& root, TorchBenchReference& reference) {
  const YamlNode* tests = root.find("tests");
  if (tests == nullptr)
    reject(root.location, "a v2 reference has 'stable_threshold', 'target' and 'tests'; is this v1's?");
  reference.stable_threshold = positive_number(root, "stable_threshold");
  reference.target = positive_number(root, "target");
  for (const YamlNode& test : as_map(*tests)) {
    const YamlNode* stable = test.find("stable");
    if (stable != nullptr && as_bool(*stable)) reference.times[test.key] = positive_number(test, "norm");
  }
}

}  // namespace

std::map<std::string, ModelKind> read_model_kinds(const Path& table, const Path& checkout) {
  std::map<std::string, ModelKind> kinds;
  if (table.empty()) {
    const Path models = checkout / "torchbenchmark/models";
    for (const std::string& name : list_folder(models)) {
      if (const auto kind = kind_in_source(read_file_if_present(models / name / "__init__.py").value_or("")))
        kinds[name] = *kind;
    }
    if (kinds.empty())
      reject({checkout},
             "is not a TorchBench checkout, so the models' categories are unknown; name a table of them with "
             "--models, or 'models' under 'score'");
    return kinds;
  }
  const std::string text = read_text_file(table, kMaxYamlSize);
  const auto is_header = [](const Strings& columns) {
    return is_listed(columns, "model") && is_listed(columns, "category") && is_listed(columns, "domain");
  };
  try {
    for_each_csv_row(text, is_header, [&](const CsvRow& row) {
      if (row.text("category").empty() || row.text("domain").empty())
        fail(Fault::kInput, "the category or the domain is empty");
      kinds[row.text("model")] = {lowercase(row.text("category")), lowercase(row.text("domain"))};
    });
  } catch (const Error& error) {
    reject({table}, "{}", error.what());
  }
  if (kinds.empty()) reject({table}, "needs a header with the columns model, category and domain");
  return kinds;
}

TorchBenchReference read_score_reference(const ScoreSpec& score, const Path& checkout) {
  TorchBenchReference reference{.version = score.method == ScoreMethod::kTorchBenchV1 ? 1 : 2};
  const Path file =
      score.reference.empty()
          ? checkout / formatted("torchbenchmark/score/configs/v{0}/config-v{0}.yaml", reference.version)
          : score.reference;
  if (score.reference.empty() && !is_present(file))
    reject({checkout},
           "is not a TorchBench checkout, so the reference times are unknown; name them with --reference, or "
           "'reference' under 'score'");
  const YamlNode root = parse_yaml(read_text_file(file, kMaxYamlSize), file);
  if (reference.version == 2) read_v2_norms(root, reference);
  for (const YamlNode& test : reference.version == 1 ? as_map(root) : std::vector<YamlNode>())
    reference.times[test.key] = positive_number(test, "norm");
  reference.times = model_tests(reference.times, reference.version);
  reference.models = read_model_kinds(score.models, checkout);
  return reference;
}

}  // namespace sweepd
