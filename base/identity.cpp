#include "base/identity.hpp"

#include <grp.h>
#include <linux/capability.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/json.hpp"

namespace sweepd {

SWEEPD_DEFINE_JSON(Identity, uid, gid, groups, umask);

Identity own_identity() {
  Identity self{.uid = geteuid(), .gid = getegid()};
  self.groups.resize(static_cast<std::size_t>(getgroups(0, nullptr)));
  if (getgroups(static_cast<int>(self.groups.size()), self.groups.data()) < 0) fail_errno("list", "groups");
  return self;
}

bool become(const Identity& user) {
  umask(user.umask);
  if (geteuid() != 0 || user.uid == 0) return true;
  return setgroups(user.groups.size(), user.groups.data()) == 0 && setgid(user.gid) == 0 &&
         setuid(user.uid) == 0;
}

ActingAs::ActingAs(const Identity& user) {
  if (geteuid() != 0 || user.uid == 0) return;
  previous_ = own_identity();
  if (setgroups(user.groups.size(), user.groups.data()) != 0 || setegid(user.gid) != 0 ||
      seteuid(user.uid) != 0) {
    restore();
    fail_errno("act as", formatted("user {}", user.uid));
  }
}

ActingAs::~ActingAs() { restore(); }

void ActingAs::restore() const {
  if (!previous_) return;
  // Going on with the wrong rights would be worse than stopping.
  if (seteuid(previous_->uid) != 0 || setegid(previous_->gid) != 0 ||
      setgroups(previous_->groups.size(), previous_->groups.data()) != 0) {
    std::abort();
  }
}

std::uint64_t random_number() {
  std::uint64_t number = 0;
  if (getrandom(&number, sizeof number, 0) != sizeof number) fail_errno("get", "random bytes");
  return number;
}

std::string random_token() { return formatted("{:016x}{:016x}", random_number(), random_number()); }

bool has_capability(int capability) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets.at(CAP_TO_INDEX(capability)).effective & CAP_TO_MASK(capability)) != 0;
}

}  // namespace sweepd
