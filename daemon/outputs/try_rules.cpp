#include "daemon/outputs/try_rules.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/formats/extract_from_files.hpp"
#include "results/formats/result_file.hpp"
#include "results/stats/median.hpp"

namespace sweepd {
namespace {

struct TriedSeries {
  std::string benchmark;
  std::string settings;
  std::string metric;
  std::string unit;
  Better better = Better::kLower;
  std::vector<double> values;
  SWEEPD_FIELDS(benchmark, settings, metric, unit, better, values);
};

struct TriedJob {
  std::string job;
  std::vector<TriedSeries> found;
  Strings problems;
  Strings warnings;
  SWEEPD_FIELDS(job, found, problems, warnings);
};

TriedJob try_job(const PlanView::JobView& job, const Path& file) {
  TriedJob tried{job.name};
  std::map<Strings, std::size_t> places;
  Readings readings{.rules = {job.metrics, job.settings}, .sink = [&](const Measurement& m) {
                      const std::string settings = StoredSettings(m.settings).without_facts();
                      const auto [place, is_new] = places.emplace(
                          Strings{m.benchmark, settings, m.metric, m.unit}, tried.found.size());
                      if (is_new) tried.found.push_back({m.benchmark, settings, m.metric, m.unit, m.better});
                      tried.found[place->second].values.push_back(m.value);
                    }};
  // The file stands for the output, unless it is named like one that a rule reads, or all rules read files.
  const auto names_it = [&](const ExtractRule& rule) {
    return !rule.file.empty() && matches_pattern(Path(rule.file).filename(), file.filename());
  };
  const bool is_named = std::any_of(job.extract.begin(), job.extract.end(), names_it);
  const bool is_output =
      !is_named &&
      (job.extract.empty() || std::any_of(job.extract.begin(), job.extract.end(),
                                          [](const ExtractRule& rule) { return rule.file.empty(); }));
  Extraction printed{job.name, {}, is_named ? Strings() : job.reject, job.settings};
  for (const ExtractRule& rule : job.extract) {
    if (is_named ? !names_it(rule) : rule.file.empty() != is_output) {
      tried.warnings.push_back(formatted("not tried, as it reads {}: {}",
                                         rule.file.empty() ? "the output" : rule.file,
                                         rule.regex + rule.path));
    } else if (is_output) {
      printed.rules.push_back(rule);
    } else {
      tried.problems.push_back(
          extract_from_files(rule, printed, file.parent_path(), {file}, record_reader(readings)));
    }
  }
  Extractor extractor(printed, record_reader(readings));
  scan_file(file, extractor);
  tried.problems.push_back(extractor.rejection());
  append(tried.problems, extractor.problems());
  std::erase(tried.problems, "");
  tried.warnings.insert(tried.warnings.end(), readings.doubts.begin(), readings.doubts.end());
  if (readings.left_out.dropped() > 0) tried.warnings.push_back(readings.left_out.warning(5));
  return tried;
}

std::string describe_trial(const TriedJob& tried) {
  Table table({"JOB", "BENCHMARK", "METRIC", "BETTER", "MATCHES", "MEDIAN", "VALUES"});
  for (const TriedSeries& series : tried.found) {
    Strings first;
    for (std::size_t at = 0; at < std::min<std::size_t>(series.values.size(), 5); ++at)
      first.push_back(format_quantity(series.values[at], series.unit));
    if (first.size() < series.values.size()) first.emplace_back("...");
    table.add({tried.job, std::string(trim(series.benchmark + " " + series.settings)), series.metric,
               std::string(name_of(series.better)), std::to_string(series.values.size()),
               format_quantity(median_of(series.values), series.unit), join(first, ", ")});
  }
  std::string text = table.empty() ? "" : table.text();
  if (table.empty() && tried.problems.empty())
    text = one_line(formatted("Job {} finds no value, and rejects nothing.", tried.job)) + "\n";
  for (const std::string& warning : tried.warnings)
    text += one_line(formatted("Job {}: {}", tried.job, warning), 1000) + "\n";
  for (const std::string& problem : tried.problems)
    text += one_line(formatted("Job {} would be bad-output: {}", tried.job, problem), 1000) + "\n";
  return text;
}

}  // namespace

int try_rules(const TryRules& request) {
  if (access(request.file.c_str(), R_OK) != 0)
    reject({request.file}, "cannot be read: {}", errno_text(errno));
  if (!std::filesystem::is_regular_file(request.file))
    reject({request.file}, "is not a regular file; save the log first");
  std::vector<TriedJob> tried;
  Strings texts;
  for (const PlanView::JobView& job : request.jobs) {
    if (!job.extract.empty() || !job.reject.empty())
      texts.push_back(describe_trial(tried.emplace_back(try_job(job, request.file))));
  }
  if (tried.empty()) fail(Fault::kInput, "no job has 'extract' or 'reject', so there is no rule to try");
  write_all(STDOUT_FILENO,
            request.json ? dump_json(tried, 2) + "\n" : fitted(join(texts, "\n"), own_screen().columns),
            "the output");
  return std::any_of(tried.begin(), tried.end(), [](const TriedJob& job) { return !job.problems.empty(); })
             ? 1
             : 0;
}

}  // namespace sweepd
