#include "daemon/alerts/commit_order.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "daemon/alerts/messages.hpp"
#include "daemon/bisect/between_configs.hpp"
#include "daemon/core/workers.hpp"

namespace sweepd {
namespace {

/// The earlier runs of its line that have a commit, if it may belong ahead of any.
std::vector<RunRow> runs_to_pass(Store& store, const RunRow& run) {
  if (!run.line || run.commit.empty() || run.is_of_older_commit()) return {};
  std::vector<RunRow> earlier = store.runs.of_line(run.sweep_identity(), *run.line);
  std::erase_if(earlier, [&](const RunRow& other) {
    // One that fills the history does not stand in its place until it has run.
    const bool is_unplaced = other.fills_history && other.judged_epoch == 0;
    return other.place >= run.place || other.commit.empty() || is_unplaced;
  });
  if (!earlier.empty() && earlier.back().commit == run.commit) earlier.clear();
  return earlier;
}

/// The latest ones. They go on a command line.
Strings commits_of(const std::vector<RunRow>& runs) {
  constexpr std::size_t kMostCommits = 2000;
  std::set<std::string> commits;
  for (auto run = runs.rbegin(); run != runs.rend() && commits.size() < kMostCommits; ++run) {
    const bool is_hash =
        run->commit.size() >= 40 && run->commit.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (is_hash) commits.insert(run->commit);
  }
  return {commits.begin(), commits.end()};
}

Async<Strings> later_commits(RunContext& context, Strings candidates) {
  if (candidates.empty() || !context.spec.recipe.has_source()) co_return Strings();
  const FindDescendants request{
      tools_for_git(context.spec.recipe, context.secrets, context.host.layout.cache(context.user().uid)),
      context.run.commit, std::move(candidates)};
  try {
    co_return co_await call_worker(context.user(), request);
  } catch (const Error& error) {
    if (error.fault() == Fault::kUnreachable || error.fault() == Fault::kNoSpace) throw;
    context.warn(formatted("cannot tell whether its commit is the latest: {}", error.what()));
  }
  co_return Strings();
}

}  // namespace

std::optional<RunId> place_by_same_commit(Store& store, RunId id) {
  const RunRow run = store.runs.get(id);
  const std::vector<RunRow> earlier = runs_to_pass(store, run);
  const auto same = std::ranges::find(earlier.rbegin(), earlier.rend(), run.commit, &RunRow::commit);
  if (same == earlier.rend()) return std::nullopt;
  store.runs.place_ahead_of(id, *same.base());
  return same.base()->id;
}

Async<> place_by_commit(RunContext& context) {
  if (context.is_cancelled()) co_return;
  Store& store = context.store;
  std::optional<RunId> next = place_by_same_commit(store, context.run.id);
  if (!next) {
    const std::vector<RunRow> earlier = runs_to_pass(store, store.runs.get(context.run.id));
    const Strings later = co_await later_commits(context, commits_of(earlier));
    const auto found = std::ranges::find_if(earlier, [&](const RunRow& other) {
      // A pod that began later has a commit that this one's clone cannot know.
      const bool began_later = other.ledger != 0 && other.is_night() &&
                               other.submitted_at > context.run.submitted_at &&
                               other.commit != context.run.commit;
      return began_later || is_listed(later, other.commit);
    });
    if (found == earlier.end()) co_return;
    next = found->id;
    store.runs.place_ahead_of(context.run.id, store.runs.get(*next));
  }
  context.run.place = store.runs.get(context.run.id).place;
  if (!context.run.fills_history)
    context.report(
        formatted("its commit is older than that of run {}, so it opens and closes no alert", *next));
}

}  // namespace sweepd
