#include "envmgr/remembered.hpp"

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "envmgr/cache/fingerprint.hpp"
#include "envmgr/venv/build_inputs.hpp"

namespace sweepd {

Lock remembered(Workshop& workshop, const Json& question, bool is_all_pinned,
                const std::function<Lock()>& ask) {
  const Cache& cache = workshop.cache;
  const Refresh refresh = workshop.request.recipe.env.refresh;
  const std::string key = cache.key_for(question);
  const Fd turn = cache.lock(key, LockMode::kExclusive);
  if (const auto memo = cache.recall(key)) {
    auto answer = memo->at("answer").get<Lock>();
    const bool is_fresh = memo->at("run") == workshop.request.run_token || refresh == Refresh::kNever ||
                          (refresh == Refresh::kAuto && is_all_pinned);
    // A source package is asked for its version and dependencies by starting its build.
    const bool is_alike = member(*memo, "built_with") == cache.key_for(build_inputs(workshop)) ||
                          std::all_of(answer.packages.begin(), answer.packages.end(),
                                      [](const LockedPackage& p) { return p.is_wheel; });
    if (is_fresh && is_alike && fingerprints_hold(cache, answer.local_files)) return answer;
  }
  Lock answer = ask();
  cache.memorise(key, {{"run", workshop.request.run_token},
                       {"answer", answer},
                       {"built_with", cache.key_for(build_inputs(workshop))}});
  return answer;
}

}  // namespace sweepd
