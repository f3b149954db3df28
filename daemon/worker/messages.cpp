#include "daemon/worker/messages.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(ReadSweepRequest, sweep, host_file, host_text, environment, cache, offline);
SWEEPD_DEFINE_JSON(ReadSweepReply, spec, passwords, warnings);
SWEEPD_DEFINE_JSON(CollectRequest, output, patterns, temp, cache, environment_key, since_ns, metrics,
                   move_from);
SWEEPD_DEFINE_JSON(AnalysisRequest, database, run, baseline_run, baseline, min_effect, score, reference,
                   is_last_look, sweep, limit, config, benchmark);
SWEEPD_DEFINE_JSON(BisectionReply, next, progress, result, report, failure);
SWEEPD_DEFINE_JSON(BisectionFiles, directory, label, token, result, report, ci_url);
SWEEPD_DEFINE_JSON(DeliveryRequest, state_dir, host, run, upload, target, ci, stamp, is_dry_run, credentials,
                   network, issue_title, issue_body);
SWEEPD_DEFINE_JSON(DeliveryReply, outcome, reason, retry_after, is_in_doubt, planned);
SWEEPD_DEFINE_JSON(ArtifactRequest, ci, credentials, network, into);
SWEEPD_DEFINE_JSON(ArtifactReply, ci, reports, warnings);
SWEEPD_DEFINE_JSON(ScoreFilesRequest, version, file, folder, relative, norm_only, output, reference, models,
                   report, labels, json);
SWEEPD_DEFINE_JSON(CollectReply, problem, warnings, environment_damaged, has_results);
SWEEPD_DEFINE_JSON(PublishedTask, output, parts, patterns);
SWEEPD_DEFINE_JSON(PublishRequest, recipe, style, label, token, tasks, locks, scratch);
SWEEPD_DEFINE_JSON(TrimRequest, limit, min_free, keep, cache);
SWEEPD_DEFINE_JSON(ShellRequest, environment, pass_env, command);

Json pack_measurements(const std::vector<Measurement>& measurements) {
  Json packed = Json::array();
  for (const Measurement& m : measurements) {
    for (const std::string* text : {&m.benchmark, &m.metric, &m.unit, &m.variant}) packed.emplace_back(*text);
    packed.emplace_back(m.value);
    packed.emplace_back((m.better == Better::kHigher ? 2 : 0) + (m.main ? 1 : 0));
  }
  return packed;
}

std::vector<Measurement> unpack_measurements(const Json& packed) {
  std::vector<Measurement> measurements;
  for (std::size_t at = 0; at < packed.size(); at += 6) {
    const int flags = packed.at(at + 5);
    measurements.push_back({packed[at], packed[at + 1], packed[at + 4], packed[at + 2],
                            flags >= 2 ? Better::kHigher : Better::kLower, flags % 2 == 1, packed[at + 3]});
  }
  return measurements;
}

}  // namespace sweepd
