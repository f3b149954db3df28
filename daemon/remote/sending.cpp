#include "daemon/remote/sending.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/remote/messages.hpp"
#include "daemon/remote/repository_luggage.hpp"

namespace sweepd {
namespace {

constexpr Bytes kMostSentFiles = 8 * kGiB;
constexpr Bytes kWorthTelling = 20 * kMiB;

void send_pack(SshChannel& channel, const TravellingRepository& repository, const KnownCommits& known,
               const std::string& host) {
  // What a shallow copy has says nothing of what lies before it.
  const Strings tips = known.shallow == repository.shallow ? known.tips : Strings();
  const std::set<std::string> had(tips.begin(), tips.end());
  if (std::ranges::includes(had, repository.tips)) return;
  if (had.empty()) tell(formatted("Sending the commits of {} to {}.", repository.top.string(), host));
  std::string revisions;
  for (const std::string& tip : repository.tips) revisions += tip + "\n";
  for (const std::string& commit : commits_among(repository.top, tips)) revisions += "^" + commit + "\n";
  Strings arguments{"pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset"};
  arguments.emplace_back(repository.is_partial ? "--missing=allow-promisor" : "--thin");
  const Fd input = memory_file(revisions);
  Pipe pack = make_pipe();
  const StreamingGit git(git_in(repository.top, arguments), input.get(), pack.write.get());
  pack.write = {};
  channel.ask(TakePack{to_base64(repository.git_folder.native()), repository.is_partial});
  channel.send(pack.read.get(), "git's pack");
  if (const Text failure = git.failure())
    fail(Fault::kInput, "cannot pack the commits of {}: {}", repository.top.string(), *failure);
  channel.reply_to<TakePack>();
}

void send_commits(SshChannel& channel, const Luggage& luggage, const std::string& host) {
  AskCommits asked;
  for (const TravellingRepository& repository : luggage.repositories)
    asked.git_folders.push_back(to_base64(repository.git_folder.native()));
  const std::vector<KnownCommits> known = channel.call(asked);
  for (std::size_t at = 0; at < known.size(); ++at)
    send_pack(channel, luggage.repositories.at(at), known[at], host);
}

/// One that is merely not in this luggage may be needed by a run that is waiting, such as a file that git
/// ignores.
bool is_outdated(const std::string& path, const Luggage& luggage) {
  struct stat status {};
  const auto is_in_its_git_folder = [&](const TravellingRepository& one) {
    return Path(path).parent_path() == one.git_folder;
  };
  return lstat(path.c_str(), &status) != 0 ||
         std::ranges::any_of(luggage.repositories, is_in_its_git_folder) || has_link_above(path);
}

void require_bearable(const Luggage& luggage, const Stamps& changed, const std::string& host) {
  std::multimap<Bytes, std::string, std::greater<>> by_size;
  Bytes total = 0;
  for (const auto& [path, stamp] : changed) {
    if (luggage.made_up.contains(path) || stamp == "d") continue;
    const auto size = static_cast<Bytes>(parse_integer(split_words(stamp).front().substr(1)).value_or(0));
    by_size.emplace(size, value_or(luggage.sources, path, path));
    total += size;
  }
  if (total > kMostSentFiles)
    fail(Fault::kInput,
         "the files to send are {}, past the limit of {}; the largest is {}. Put large data on the host, and "
         "name it by its absolute path there",
         format_size(total), format_size(kMostSentFiles), by_size.begin()->second);
  if (total > kWorthTelling)
    tell(formatted("Sending {} in {} to {}.", format_size(total), count_of(by_size.size(), "file"), host));
}

void send_files(SshChannel& channel, const Luggage& luggage, const std::string& host) {
  constexpr std::size_t kFilesInBucket = 64;
  CompareStamps asked{.digests = digests_of(luggage.stamps, 1 + luggage.stamps.size() / kFilesInBucket)};
  for (const std::string& top : luggage.tops) asked.tops.push_back(to_base64(top));
  const Disagreement found = channel.call(asked);
  if (found.buckets.empty()) return;
  const Stamps theirs = stamps_in(from_base64(found.stamps));
  const std::set<std::size_t> buckets(found.buckets.begin(), found.buckets.end());
  Stamps changed;
  for (const auto& [path, stamp] : luggage.stamps) {
    if (buckets.contains(bucket_of(path, asked.digests.size())) && value_or(theirs, path) != stamp)
      changed.emplace(path, stamp);
  }
  Stamps gone = theirs;
  std::erase_if(gone, [&](const auto& entry) {
    return luggage.stamps.contains(entry.first) || !is_outdated(entry.first, luggage);
  });
  require_bearable(luggage, changed, host);
  channel.ask(TakeFiles());
  channel.send(stamps_as_text(gone));
  channel.send(stamps_as_text(changed));
  for (const auto& [path, stamp] : changed) {
    if (luggage.made_up.contains(path)) {
      channel.send(luggage.made_up.at(path));
    } else {
      send_entry(channel, value_or(luggage.sources, path, path), stamp);
    }
  }
  channel.reply_to<TakeFiles>();
}

}  // namespace

// Commits go first, so that the host never has a ref without its objects.
void send_luggage(SshChannel& channel, const Luggage& luggage, const std::string& host) {
  if (!luggage.repositories.empty()) send_commits(channel, luggage, host);
  send_files(channel, luggage, host);
  SettleRepositories settling;
  for (const TravellingRepository& repository : luggage.repositories) {
    if (repository.git_folder != repository.top) settling.tops.push_back(to_base64(repository.top.native()));
  }
  if (!settling.tops.empty()) channel.call(settling);
}

}  // namespace sweepd
