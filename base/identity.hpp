#pragma once

#include <sys/types.h>

#include "base/types.hpp"

namespace sweepd {

/// The rights that a submitter's commands and files are handled with.
struct Identity {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  mode_t umask = 022;
};
SWEEPD_DECLARE_JSON(Identity);

Identity own_identity();

/// Takes on `user` for good. Only root changes ids; anyone else stays who they are.
/// Allocates nothing, so it is safe between fork and exec. False on failure, with errno set.
bool become(const Identity& user);

/// Opens files with `user`'s rights for as long as it lives.
class ActingAs {
 public:
  explicit ActingAs(const Identity& user);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs();

 private:
  void restore() const;

  std::optional<Identity> previous_;
};

/// 128 random bits, in hexadecimal.
std::string random_token();
std::uint64_t random_number();

/// Whether this process has one of linux/capability.h in effect.
bool has_capability(int capability);

}  // namespace sweepd
