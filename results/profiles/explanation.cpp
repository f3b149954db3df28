#include "results/profiles/explanation.hpp"

#include "base/json.hpp"

namespace sweepd {

// By hand, because C++ reserves the word `operator`.
void to_json(Json& json, const Cause& value) {
  json = {{"name", value.name},
          {"full_name", value.full_name},
          {"kind", value.kind},
          {"operator", value.caller.empty() ? Json() : Json(value.caller)},
          {"before", value.before},
          {"after", value.after},
          {"share", value.share},
          {"why", value.why},
          {"calls_before", value.calls_before},
          {"calls_after", value.calls_after},
          {"replaces", value.replaces.empty() ? Json() : Json(value.replaces)},
          {"device", value.device}};
}

void from_json(const Json& json, Cause& value) {
  value.name = text_member(json, "name");
  value.full_name = text_member(json, "full_name");
  value.caller = text_member(json, "operator");
  value.replaces = text_member(json, "replaces");
  read_field(json, "kind", value.kind);
  read_field(json, "before", value.before);
  read_field(json, "after", value.after);
  read_field(json, "share", value.share);
  read_field(json, "why", value.why);
  read_field(json, "calls_before", value.calls_before);
  read_field(json, "calls_after", value.calls_after);
  read_field(json, "device", value.device);
}

SWEEPD_DEFINE_JSON(Focus, benchmark, before, after, has_own_process);
SWEEPD_DEFINE_JSON(Bar, name, depth, before, after);
SWEEPD_DEFINE_JSON(CallTotal, calls, time);
SWEEPD_DEFINE_JSON(ProfileFigures, file, steps, kernels, unlaunched_kernels, copies, busy,
                   uncovered_communication, longest_kernels);
SWEEPD_DEFINE_JSON(Explanation, summary, kind, per, before, after, causes, remainder, warnings, notes,
                   kernels, flame, before_profiles, after_profiles);

}  // namespace sweepd
