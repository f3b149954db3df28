#include "daemon/worker/messages.hpp"

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(ReadSweepRequest, sweep, host_file, host_text, environment, cache, offline);
SWEEPD_DEFINE_JSON(ReadSweepReply, spec, passwords, warnings);
SWEEPD_DEFINE_JSON(CollectRequest, output, patterns, temp, cache, environment_key, since_ns);
SWEEPD_DEFINE_JSON(CollectReply, problem, warnings, environment_damaged);
SWEEPD_DEFINE_JSON(PublishedTask, output, parts, patterns);
SWEEPD_DEFINE_JSON(PublishRequest, recipe, style, label, token, tasks, locks, scratch);
SWEEPD_DEFINE_JSON(TrimRequest, limit, min_free, keep, cache);
SWEEPD_DEFINE_JSON(ShellRequest, environment, pass_env, command);

}  // namespace sweepd
