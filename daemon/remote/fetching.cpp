#include "daemon/remote/fetching.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "daemon/api/worker_messages.hpp"
#include "daemon/cli/output.hpp"

namespace sweepd {
namespace {

constexpr Bytes kLargestFetched = 256 * kMiB;

/// An empty name stands for `top` itself.
Path entry_below(const Path& top, const std::string& name) { return name.empty() ? top : top / name; }

/// Whether a link of that name stays within the copy, if all that it passes through are folders or such
/// links.
bool stays_within(const Path& name, const Path& target) {
  std::ptrdiff_t depth = std::distance(name.begin(), name.end()) - 1;
  bool has_descended = false;
  for (const Path& part : target) {
    if (part == ".." && (has_descended || --depth < 0)) return false;
    has_descended |= part != "..";
  }
  return !name.empty() && target.is_relative();
}

// The host chooses the names and the links, so none may lead out of the copy. After a failure here, the rest
// is still read, or it would pass for the next reply.
void receive_all(SshChannel& channel, const Stamps& stamps, const Path& top) {
  std::exception_ptr failure;
  for (const auto& [name, stamp] : stamps) {
    const bool is_in_folder = value_or(stamps, Path(name).parent_path()) == "d";
    const bool is_plain =
        name.empty() || (is_in_folder && !has_any_word(split(name + "/", '/'), {"", ".", ".."}));
    if (failure || !is_plain) {
      channel.receive([](std::string_view /*piece*/) {});
      continue;
    }
    try {
      const Path path = entry_below(top, name);
      receive_entry(channel, path, stamp);
      if (stamp.starts_with('l') && !stays_within(name, std::filesystem::read_symlink(path)))
        unlink(path.c_str());
    } catch (const ChannelClosed&) {
      throw;
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

Path home_of_published(const SentSweeps& sent, const std::string& host, const Path& published) {
  const Path parent = published.parent_path();
  // A bisection publishes into its own folder.
  if (const auto folder = sent.original_of(parent); folder && is_present(*folder / "config.yaml"))
    return *folder;
  if (const auto sweep = sent.original_of(parent.parent_path());
      sweep && is_one_of(parent.filename().native(), {"results", "bisections"}))
    return *sweep / parent.filename();
  return data_folder_for(host) / url_encoded(parent.parent_path().filename().string());
}

}  // namespace

FetchedFiles list_for_laptop(const Path& path) {
  const auto top = status_of(path);
  if (!top) fail(Fault::kFailure, "{} is gone from the host", path.string());
  FetchedFiles listed;
  Stamps stamps{{"", stamp_for(*top)}};
  if (S_ISDIR(top->st_mode)) {
    walk_tree(path, [&](const std::string& name, const struct stat& status) {
      const bool is_readable = !S_ISREG(status.st_mode) || access((path / name).c_str(), R_OK) == 0;
      if (static_cast<Bytes>(status.st_size) > kLargestFetched || !is_readable) {
        listed.too_large.push_back(name);
      } else if (std::string stamp = stamp_for(status); !stamp.empty()) {
        stamps[name] = std::move(stamp);
      }
      return true;
    });
  }
  listed.stamps = to_base64(stamps_as_text(stamps));
  return listed;
}

void send_to_laptop(const FetchFromHost& asked, SshChannel& channel) {
  for (const auto& [name, stamp] : stamps_in(from_base64(asked.stamps)))
    send_entry(channel, entry_below(asked.path, name), stamp);
}

// Under a hidden name until it is whole.
Strings fetch_from_host(SshChannel& channel, const Path& from, const Path& to) {
  const FetchedFiles listed = channel.call(ListOnHost{from});
  const Path draft = to.parent_path() / (".draft-" + random_token().substr(0, 12));
  try {
    channel.call(FetchFromHost{from, listed.stamps});
    receive_all(channel, stamps_in(from_base64(listed.stamps)), draft);
    std::filesystem::rename(draft, to);
  } catch (const std::exception&) {
    remove_tree(draft);
    throw;
  }
  return listed.too_large;
}

Path fetch_published(SshChannel& channel, const std::string& host, const SentSweeps& sent,
                     const Path& published) {
  const Path home = home_of_published(sent, host, published.lexically_normal());
  make_directories(home);
  const Path fetched = home / (".fetched-" + random_token().substr(0, 12));
  const Strings too_large = fetch_from_host(channel, published, fetched);
  if (!is_folder(fetched)) {
    remove_tree(fetched);
    fail(Fault::kFailure, "it is no folder");
  }
  if (!too_large.empty())
    tell(formatted("warning: these files are unreadable or above {}, and stay in {}:{}: {}",
                   format_size(kLargestFetched), host, published.string(), join_some(too_large, 3)));
  const std::optional<std::string> token = read_file_if_present(fetched / kTokenFile);
  const std::string label = one_line(published.filename().string(), 200);
  // This machine's own runs have labels too.
  for (int copy = 1;; ++copy) {
    Path folder = home / (copy == 1 ? label : formatted("{}-{}", label, copy));
    if (token && read_file_if_present(folder / kTokenFile) == token) {
      // It has come back before, and only its report can have changed since.
      if (is_present(fetched / "report.html"))
        std::filesystem::rename(fetched / "report.html", folder / "report.html");
      remove_tree(fetched);
      return folder;
    }
    if (std::filesystem::exists(std::filesystem::symlink_status(folder))) continue;
    std::filesystem::rename(fetched, folder);
    return folder;
  }
}

}  // namespace sweepd
