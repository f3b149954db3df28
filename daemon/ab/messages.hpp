#pragma once

#include "daemon/api/messages.hpp"
#include "daemon/api/worker_messages.hpp"

namespace sweepd {

constexpr const char* kBaseConfig = "base";
constexpr const char* kHeadConfig = "head";

/// As on the command line.
struct AbOptions {
  std::string base;
  std::string head;
  Strings others;  ///< Further refs.
  Strings command;
  std::string build;
  std::string env;
  Strings with;
  Strings extras;
  Strings groups;
  Strings same;
  std::string rounds;
  std::string warmup;
  std::string save;
  SWEEPD_FIELDS(base, head, others, command, build, env, with, extras, groups, same, rounds, warmup, save);
};

/// Its `sweep` is that of --sweep, or empty.
struct SubmitAb : SubmitSweep {
  static constexpr auto kName = "ab";
  AbOptions ab;
  SWEEPD_FIELDS_AFTER(SubmitSweep, ab);
};

struct ReadAb : ReadSweep {
  static constexpr auto kName = "read-ab";
  AbOptions ab;
  SWEEPD_FIELDS_AFTER(ReadSweep, ab);
};

/// In the view of a run.
struct AbSection {
  struct Refs {
    std::string base;
    std::string head;  ///< The last side's.
    StringMap sides;   ///< The ref of each, by its config.
    Strings edited;    ///< As AbSpec has them.
    SWEEPD_FIELDS(base, head, sides, edited);
  };
  Omitted<Refs> ab;
  SWEEPD_FIELDS(ab);
};

}  // namespace sweepd
