#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/secrets/vault.hpp"
#include "base/text.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/bisect/advance.hpp"
#include "daemon/bisect/feature.hpp"
#include "daemon/bisect/messages.hpp"
#include "daemon/intake/read_sweep.hpp"
#include "daemon/protocol/operations.hpp"
#include "envmgr/environment.hpp"
#include "envmgr/git/history.hpp"
#include "envmgr/workshop.hpp"
#include "sweeps/plan/bisect/commit_search.hpp"
#include "sweeps/read/bisect_file.hpp"
#include "sweeps/read/host_file.hpp"
#include "sweeps/read/sweep_reader.hpp"
#include "sweeps/spec/bisect_spec.hpp"
#include "sweeps/spec/recipe.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {
namespace {

void pin_history(BisectSpec& bisect, const EnvRequest& tools) {
  const EnvRequest request = with_masked_addresses(tools);
  Workshop workshop(request);
  HistoryEnds ends{bisect.start, bisect.end, "'start' in config.yaml", "'end' in config.yaml"};
  bisect.history = read_history(workshop, ends, kMaxBisectedCommits);
  bisect.start = ends.start;
  bisect.end = ends.end;
  if (bisect.start == bisect.end)
    reject({bisect.directory / "config.yaml"}, "'start' and 'end' are the same commit");
  if (main_line(bisect.history, bisect.start, bisect.end).empty())
    reject({bisect.directory / "config.yaml"}, "'start' is not an ancestor of 'end'; are they swapped?");
}

Submission read_bisection_for_run(const ReadBisection& request) {
  return read_and_pin(
      request,
      [](const SweepRequest& asked, const HostFile& host) {
        Sweep sweep = read_bisection(asked, host);
        sweep.spec.configs = {
            sweep.spec.purpose.get<BisectSpec>().base};  // So that its tools are checked for.
        return sweep;
      },
      [](RunSpec& spec, const EnvRequest& tools) {
        BisectSpec& search = *spec.purpose.as<BisectSpec>();
        search.base = spec.configs.front();
        search.base.commit.clear();
        spec.configs.clear();
        pin_history(search, tools);
      });
}

CommitRange read_commit_range(const ReadCommitRange& request) {
  Workshop workshop(request.tools);
  CommitRange range{request.start};
  range.history = read_history_since_fork(workshop, range.start, request.end, kMaxBisectedCommits);
  return range;
}

Path publish_bisection(const BisectionFiles& files) {
  Path folder = files.directory / files.label;
  for (int copy = 2; read_file_if_present(folder / kTokenFile) != files.token &&
                     (is_present(folder / "result.json") || (is_present(folder) && !is_folder(folder)));
       ++copy)
    folder = files.directory / formatted("{}-{}", files.label, copy);
  make_directories(folder);
  write_file(folder / kTokenFile, files.token);
  replace_file(folder / "report.md", files.report, Durability::kCached);
  for (const auto& [name, content] : files.other_files)
    replace_file(folder / name, content, Durability::kCached);
  sync_tree(folder);
  replace_file(folder / "result.json", files.result, Durability::kOnDisk);
  const Path link = files.directory / ".result.json.new";
  std::filesystem::remove(link);
  std::filesystem::create_symlink(folder / "result.json", link);
  std::filesystem::rename(link, files.directory / "result.json");
  sync_path(files.directory);

  const Path issue = files.directory / "gh-issue.md";
  const std::string mark = formatted("<!-- sweepd bisection {} -->", hash_text(files.token).substr(0, 16));
  const auto text = read_file_if_present(issue);
  if (!text || files.is_cancelled || contains(*text, mark)) return folder;
  const std::string workflow = files.ci_url.empty() ? "" : "Bisection workflow link: " + files.ci_url + "\n";
  replace_file(issue,
               formatted("{}\n{}\n{}\nResult json: \n```\n{}\n```\n{}", *text, mark, files.report,
                         files.result, workflow),
               Durability::kOnDisk);
  return folder;
}

}  // namespace

void add_bisect_operations(Operations& operations) {
  operations.add(read_bisection_for_run);
  operations.add(read_commit_range);
  operations.add(advance_bisection);
  operations.add(publish_bisection);
}

}  // namespace sweepd
