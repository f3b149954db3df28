#include "envmgr/git/history.hpp"

#include <set>

#include "base/text.hpp"
#include "envmgr/git/git.hpp"
#include "envmgr/git/mirror.hpp"

namespace sweepd {
namespace {

Strings history_listing(const std::string& start, const std::string& end, std::size_t most) {
  return {"rev-list",
          "--topo-order",
          "--reverse",
          "--boundary",
          formatted("--max-count={}", most + 1),
          "--format=%m%x1f%H%x1f%P%x1f%ci%x1f%an%x1f%s",
          end,
          "^" + start,
          "--"};
}

std::vector<Commit> parse_history(const std::string& text, std::size_t most) {
  std::vector<Commit> history;
  std::size_t inside = 0;
  for (const std::string& line : split(text, '\n')) {
    const Strings fields = split(line + "\x1f", '\x1f');
    if (fields.size() < 6) continue;
    inside += fields[0] == "-" ? 0 : 1;
    history.push_back({fields[1], fields[0] == "-" ? Strings() : split_words(fields[2]), fields[3],
                       one_line(fields[4], 100), one_line(fields[5], 200)});
  }
  if (inside > most)
    fail(Fault::kInput, "there are more commits between the ends than the limit of {}; choose nearer ones",
         most);
  return history;
}

}  // namespace

EnvRequest with_masked_addresses(EnvRequest request) {
  Vault passwords;
  for (Checkout& checkout : request.recipe.checkouts) checkout.repo = passwords.mask(checkout.repo);
  request.passwords = passwords.saved();
  return request;
}

std::vector<Commit> read_history(Workshop& workshop, HistoryEnds& ends, std::size_t most) {
  Checkout source = workshop.request.recipe.checkouts.front();
  for (std::string* name : {&ends.start, &ends.end}) {
    // A remote repository lists only its refs. So the ancestors in `main~3` are counted in the mirror.
    const bool is_remote = is_remote_repository(source.repo);
    source.ref = is_remote ? name->substr(0, name->find_first_of("~^")) : *name;
    const std::string way = name->substr(source.ref.size());
    try {
      Checkout revealed = source;
      revealed.repo = workshop.reveal_passwords(source.repo);
      *name = pin_commit(revealed, workshop.installer_variables(), workshop.request.tool_path).commit;
      if (is_remote)
        *name = Mirror(workshop, source).with_repair([&](Mirror& mirror) {
          const std::string commit = mirror.commit_named(name->empty() ? source.ref : *name);
          return way.empty() ? commit : mirror.commit_named(commit + way);
        });
    } catch (const Error& error) {
      throw Error(Fault::kInput, replace_all(error.what(), "'ref'",
                                             name == &ends.start ? ends.place_of_start : ends.place_of_end));
    }
  }
  const Strings listing = history_listing(ends.start, ends.end, most);
  Command local{.argv = {require_git(workshop.find_tool("git"), source), "-C", source.repo},
                .variables = workshop.installer_variables(),
                .capture = true};
  append(local.argv, listing);
  const std::string text =
      is_remote_repository(source.repo)
          ? Mirror(workshop, source).ask(listing)
          : workshop.insist({"git", [&](bool /*distrust_cache*/) { return run_command(local); }, false}).out;
  return parse_history(text, most);
}

std::vector<Commit> read_history_since_fork(Workshop& workshop, std::string& start, const std::string& end,
                                            std::size_t most) {
  return parse_history(
      Mirror(workshop, workshop.request.recipe.checkouts.front()).with_repair([&](Mirror& mirror) {
        const Strings apart = split_words(
            mirror.ask({"rev-parse", mirror.commit_named(start) + "..." + mirror.commit_named(end)}));
        if (apart.size() < 3)
          fail(Fault::kInput,
               "the two commits have no ancestor in common; if the repository is a shallow clone, run 'git "
               "fetch --unshallow'");
        start = apart[2].substr(1);
        return mirror.ask(history_listing(start, end, most));
      }),
      most);
}

Strings descendants_among(Workshop& workshop, const std::string& commit, const Strings& candidates) {
  const Strings later = split_words(
      Mirror(workshop, workshop.request.recipe.checkouts.front()).with_repair([&](Mirror& mirror) {
        // A history that was rewritten no longer has some of them.
        Strings question{"rev-list", "--ignore-missing", "--ancestry-path",
                         "^" + mirror.commit_named(commit)};
        append(question, candidates);
        return mirror.ask(question);
      }));
  const std::set<std::string> known(later.begin(), later.end());
  Strings found = candidates;
  std::erase_if(found, [&](const std::string& one) { return !known.contains(one); });
  return found;
}

}  // namespace sweepd
