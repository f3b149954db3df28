#include <algorithm>

#include "daemon/backfill/feature.hpp"
#include "daemon/backfill/messages.hpp"
#include "daemon/intake/read_sweep.hpp"
#include "daemon/protocol/operations.hpp"
#include "envmgr/git/history.hpp"

namespace sweepd {
namespace {

Strings first_parents(const std::vector<Commit>& history, const std::string& end) {
  std::map<std::string, Strings> parents;
  for (const Commit& commit : history) parents[commit.hash] = commit.parents;
  Strings commits;
  for (std::string at = end; !parents[at].empty(); at = parents[at].front()) commits.push_back(at);
  std::ranges::reverse(commits);
  return commits;
}

Strings commits_in(const ReadSweepWithCommits& request, const RunSpec& spec, const EnvRequest& tools) {
  const Location file{spec.recipe.sweep_dir / "sweep.yaml"};
  if (!spec.recipe.has_source()) reject(file, "--commits needs a repository; name one under 'source'");
  if (spec.commit().empty() || spec.recipe.checkouts.front().ref == kWorktree)
    reject(file,
           "--commits has no commit to vary, as no config takes one from 'source.ref'; give that a branch");
  const EnvRequest masked = with_masked_addresses(tools);
  Workshop workshop(masked);
  HistoryEnds ends{request.start, request.end, "--commits", "--commits"};
  const std::vector<Commit> history = read_history(workshop, ends, kMaxBisectedCommits);
  Strings commits = first_parents(history, ends.end);
  if (commits.empty())
    fail(Fault::kInput, "{}..{} has no commit; is the older one first?", request.start, request.end);
  HistoryEnds beyond{spec.commit(), ends.end, "'ref'", "--commits"};
  if (!read_history(workshop, beyond, kMaxBisectedCommits).empty())
    fail(Fault::kInput, "{} is not in the past of the sweep's own commit, {}; set 'source.ref' to its branch",
         request.end, spec.commit().substr(0, 12));
  return commits;
}

SweepWithCommits read_sweep_with_commits(const ReadSweepWithCommits& request) {
  SweepWithCommits read;
  read.submission = read_and_pin(
      request, [](const SweepRequest& asked, const HostFile& host) { return read_sweep(asked, host); },
      [&](RunSpec& spec, const EnvRequest& tools) { read.commits = commits_in(request, spec, tools); });
  return read;
}

}  // namespace

void add_backfill_operations(Operations& operations) { operations.add(read_sweep_with_commits); }

}  // namespace sweepd
