#include "daemon/worker/messages.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(ReadSweepRequest, sweep, host_file, host_text, environment, cache, offline);
SWEEPD_DEFINE_JSON(ReadSweepReply, spec, passwords, warnings);
SWEEPD_DEFINE_JSON(CollectRequest, output, patterns, temp, cache, environment_key, since_ns,
                   is_environment_in_use, metrics, move_from);
SWEEPD_DEFINE_JSON(AnalysisRequest, database, run, baseline_run, baseline, min_effect, score, reference,
                   is_last_look, overview, sweep, limit, config, benchmark);
SWEEPD_DEFINE_JSON(BisectionReply, next, progress, result, report, failure);
SWEEPD_DEFINE_JSON(BisectionFiles, directory, label, token, result, report, ci_url, report_data,
                   is_cancelled);
SWEEPD_DEFINE_JSON(DeliveryRequest, state_dir, host, run, upload, target, ci, stamp, is_dry_run, credentials,
                   network, issue_title, issue_body);
SWEEPD_DEFINE_JSON(DeliveryReply, outcome, reason, retry_after, is_in_doubt, planned);
SWEEPD_DEFINE_JSON(ArtifactRequest, ci, credentials, network, into);
SWEEPD_DEFINE_JSON(ArtifactReply, ci, reports, warnings);
SWEEPD_DEFINE_JSON(ScoreFilesRequest, version, file, folder, relative, norm_only, output, reference, models,
                   report, labels, json);
SWEEPD_DEFINE_JSON(CollectReply, problem, warnings, environment_damaged, environment_has_litter, has_settings,
                   has_results);
SWEEPD_DEFINE_JSON(PublishedTask, output, parts, patterns);
SWEEPD_DEFINE_JSON(PublishRequest, recipe, style, label, token, tasks, locks, scratch, report);
SWEEPD_DEFINE_JSON(TrimRequest, limit, min_free, keep, cache);
SWEEPD_DEFINE_JSON(ShellRequest, environment, pass_env, command);

Json pack_measurements(const std::vector<Measurement>& measurements) {
  Json packed = Json::array();
  const auto kind_of = [](const Measurement& m) {
    return std::tie(m.metric, m.unit, m.variant, m.better, m.main, m.settings);
  };
  // A name and a value each, after whatever else differs from the one before.
  for (const Measurement& m : measurements) {
    if (packed.empty() || kind_of(m) != kind_of(*(&m - 1))) packed.emplace_back(kind_of(m));
    packed.emplace_back(m.benchmark);
    packed.emplace_back(m.value);
  }
  return packed;
}

std::vector<Measurement> unpack_measurements(const Json& packed) {
  std::vector<Measurement> measurements;
  Measurement next;
  for (const Json& item : packed) {
    if (item.is_array()) {
      next = {"", item.at(0), 0, item.at(1), item.at(3), item.at(4), item.at(2), item.at(5)};
    } else if (item.is_string()) {
      next.benchmark = item;
    } else {
      next.value = item;
      measurements.push_back(next);
    }
  }
  return measurements;
}

}  // namespace sweepd
