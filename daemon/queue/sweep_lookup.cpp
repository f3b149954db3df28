#include "daemon/queue/sweep_lookup.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/core/commands.hpp"

namespace sweepd {

std::optional<SweepIdentity> find_sweep(RunStore& runs, const SweepName& given, uid_t owner,
                                        bool only_theirs) {
  const std::string name = given.sweep.value_or("");
  std::vector<SweepIdentity> known = runs.sweeps_named(name);
  if (given.ledger != 0) return SweepIdentity{.name = name, .owner = owner, .ledger = given.ledger};
  if (only_theirs) std::erase_if(known, [&](const SweepIdentity& one) { return one.owner != owner; });
  std::vector<SweepIdentity> meant =
      sweeps_meant(known, {name, owner, given.folder, {given.ci_repository, given.ci_place}});
  if (meant.empty() && given.is_name) meant = sweeps_meant(known, {name, owner});
  if (meant.size() < 2) return meant.empty() ? std::nullopt : std::optional(meant.front());
  if (meant.front().ledger != 0) return meant.front();
  Strings choices;
  for (const SweepIdentity& one : meant)
    choices.push_back(
        formatted("{}'s {}", user_name(one.owner), one.folder.empty() ? "imports" : one.folder));
  fail(Fault::kInput, "several sweeps are named '{}': {}; give the folder of one{}", one_line(name, 80),
       join_some(choices, 5), only_theirs ? "" : ", or its --user");
}

SweepIdentity sweep_asked_for(RunStore& runs, const SweepName& given, const Text& user, const Call& call) {
  const uid_t owner = user ? user_id(*user) : call.identity.uid;
  return find_sweep(runs, given, owner, user.has_value())
      .value_or(SweepIdentity{given.sweep.value_or(""), owner, given.folder});
}

}  // namespace sweepd
