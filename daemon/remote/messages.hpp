// Through ssh, sweepctl speaks to a sweepctl on the host, its agent. The agent passes the daemon's requests
// on, and answers those below itself. Where one says so, bytes follow its line.
#pragma once

#include "daemon/protocol/message.hpp"

namespace sweepd {

/// The first word of a sweepctl that ssh has started.
constexpr const char* kForLaptop = "--for-laptop";
/// The agent's first line. Both ends must be of one release, so raise the number with any change here.
std::string agent_greeting();

/// In the folder that stands for the laptop's "/": copies of the files that a request reads once, and folders
/// for what one writes.
constexpr const char* kInputFolder = ".sweepd-inputs";
constexpr const char* kSpentFolders = ".sweepd-outputs";

struct Introduction {
  static constexpr auto kName = "introduction";
  using Reply = std::string;  ///< The folder that stands for the laptop's "/".
  std::string laptop;
  std::string socket;
  SWEEPD_FIELDS(laptop, socket);
};

/// A request for the daemon. An empty line after it abandons it, and then its answer may be null.
struct Forward {
  static constexpr auto kName = "forward";
  using Reply = Json;
  std::string command;
  Json request;
  Seconds patience{30};
  SWEEPD_FIELDS(command, request, patience);
};

// From here on, paths are the laptop's, in base64 where they may be any bytes.

struct KnownCommits {
  Strings tips;
  std::string shallow;
  SWEEPD_FIELDS(tips, shallow);
};

struct AskCommits {
  static constexpr auto kName = "commits";
  using Reply = std::vector<KnownCommits>;
  Strings git_folders;
  SWEEPD_FIELDS(git_folders);
};

/// A pack follows.
struct TakePack {
  static constexpr auto kName = "pack";
  using Reply = Nothing;
  std::string git_folder;
  bool is_partial = false;
  SWEEPD_FIELDS(git_folder, is_partial);
};

struct Disagreement {
  std::vector<std::size_t> buckets;
  std::string stamps;  ///< The host's, in those buckets. Base64.
  SWEEPD_FIELDS(buckets, stamps);
};

struct CompareStamps {
  static constexpr auto kName = "stamps";
  using Reply = Disagreement;
  Strings tops;
  Strings digests;
  SWEEPD_FIELDS(tops, digests);
};

/// The paths to remove follow, then the stamps of those to write, and then the content of each.
struct TakeFiles : Nothing {
  static constexpr auto kName = "files";
  using Reply = Nothing;
};

/// Brings the indexes of these working trees up to date.
struct SettleRepositories {
  static constexpr auto kName = "settle";
  using Reply = Nothing;
  Strings tops;
  SWEEPD_FIELDS(tops);
};

struct FetchedFiles {
  std::string stamps;  ///< Base64. Their paths are below the one asked for.
  Strings too_large;
  SWEEPD_FIELDS(stamps, too_large);
};

/// These two take a path of the host.
struct ListOnHost {
  static constexpr auto kName = "list";
  using Reply = FetchedFiles;
  std::string path;
  SWEEPD_FIELDS(path);
};

/// The content of each follows the reply.
struct FetchFromHost {
  static constexpr auto kName = "fetch";
  using Reply = Nothing;
  std::string path;
  std::string stamps;
  SWEEPD_FIELDS(path, stamps);
};

struct ForgetOnHost {
  static constexpr auto kName = "forget";
  using Reply = Nothing;
  std::string path;
  SWEEPD_FIELDS(path);
};

struct SweepNeeds {
  Strings repositories;  ///< Absolute, as are the next two.
  Strings sweeps;        ///< That of a bisection.
  Strings others;        ///< Files and folders outside the sweep, which it names by a relative path.
  Strings revisions;
  Strings pass_env;
  SWEEPD_FIELDS(repositories, sweeps, others, revisions, pass_env);
};

/// A worker's operation, on the laptop: what a sweep's or a bisection's folder names there.
struct FindNeeds {
  static constexpr auto kName = "find-needs";
  using Reply = SweepNeeds;
  Path folder;  ///< Empty if there are only settings.
  Strings settings;
  bool is_bisection = false;
  SWEEPD_FIELDS(folder, settings, is_bisection);
};

}  // namespace sweepd
