#include "db/travel/copied_tables.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

using Renumbering = std::function<std::optional<RunId>(RunId)>;

/// Whether a number after this text is a run's. `last_end` is where the last such number ended.
bool leads_to_run(std::string_view before, std::size_t last_end) {
  if (last_end != 0 && before.substr(last_end) == " and ") return true;
  for (const std::string_view word : {" run ", " runs ", " Run ", "'sweepctl status "}) {
    if (before.ends_with(word)) return true;
  }
  return before == "Run ";
}

std::string renumbered_sentence(std::string_view sentence, const Renumbering& renumber) {
  std::string text;
  std::size_t last_end = 0;
  for (std::size_t at = 0; at < sentence.size();) {
    const std::size_t end = std::min(sentence.find_first_not_of("0123456789", at), sentence.size());
    if (end == at) {
      text += sentence[at++];
      continue;
    }
    const std::string_view digits = sentence.substr(at, end - at);
    std::optional<RunId> run;
    if (leads_to_run(sentence.substr(0, at), last_end)) {
      run = renumber(parse_integer(digits).value_or(0));
      last_end = end;
    }
    text += run ? std::to_string(*run) : std::string(digits);
    at = end;
  }
  return text;
}

void renumber_member(const std::string& key, Json& value, const Renumbering& renumber) {
  const bool is_run =
      is_one_of(key, {"last_good_run", "earlier_good_run", "first_run", "first_bad_run", "raised_by",
                      "recovered_in", "accepted_run", "replaced_run", "follow_ups"});
  if (value.is_number() && is_run && value != 0) {
    value = renumber(value.get<RunId>()).value_or(0);
  } else if (value.is_string() && key == "news") {
    value = renumbered_sentence(value.get<std::string>(), renumber);
  } else if (value.is_array()) {
    for (Json& item : value) renumber_member(key, item, renumber);
  } else if (value.is_object()) {
    for (const auto& item : value.items()) renumber_member(item.key(), item.value(), renumber);
  }
}

}  // namespace

const std::vector<CopiedTable>& copied_tables() {
  using enum CopiedColumn::Holds;
  // clang-format off
  static const std::vector<CopiedTable> tables{
      {"environments", "", true,
       {{"id", kOwnId}, {"config", kText}, {"key", kText}, {"lock", kJson}, {"facts", kJson}, {"setup_time"}}},
      {"fingerprints", "", true, {{"facts", kJson}}},
      {"events", "", true, {{"is_warning"}, {"text", kText}}},
      {"scores", "", true, {{"method", kText}, {"scores", kJson}, {"reference", kText}}},
      {"bisections", "", true, {{"probes", kJson}, {"progress", kText}, {"result", kText}, {"report", kText}}},
      {"varied_settings", "", true,
       {{"scope", kText}, {"key", kText}, {"its_values", kJson}, {"implied_by", kJson}, {"launches"}}},
      {"steps", "", false,
       {{"id", kOwnId}, {"epoch"}, {"kind", kText}, {"config", kText}, {"job", kText}, {"title", kText},
        {"host", kText}, {"boot_id", kText}, {"started_at"}, {"gpus", kText}}},
      {"tasks", "", false,
       {{"id", kOwnId}, {"config", kText}, {"job", kText}, {"cell"}, {"cell_name", kText}, {"matrix", kJson},
        {"shard"}, {"round"}, {"block"}, {"state", kText}, {"reason", kText}, {"attempts"}, {"failures"},
        {"losses"}, {"attempt_id", kId, "steps"}, {"disturbed"}, {"is_fresh"}}},
      {"attempts", "id", false,
       {{"id", kId, "steps"}, {"task_id", kId, "tasks"}, {"environment_id", kId, "environments"},
        {"state", kText}, {"reason", kText}, {"exit_code"}, {"signal"}, {"wall_time"}, {"max_rss"},
        {"has_output"}, {"warnings", kJson}, {"ended_at"}, {"disturbances", kJson}, {"wrote_caches"},
        {"busy_slots"}, {"answers_hash", kText}, {"goals", kProbes}}},
      {"left_out", "attempt_id", false, {{"attempt_id", kId, "steps"}, {"entries", kJson}}},
      {"telemetry", "attempt_id", false, {{"attempt_id", kId, "steps"}, {"samples", kJson}}},
      {"answer_lists", "", false, {{"hash", kText}, {"answers", kJson}}},
      {"judged_answers", "", false, {{"epoch"}, {"verdicts", kRuns}}}};
  // clang-format on
  return tables;
}

void renumber_runs(Json& value, const Renumbering& renumber) { renumber_member("", value, renumber); }

}  // namespace sweepd
