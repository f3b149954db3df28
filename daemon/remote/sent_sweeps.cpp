#include "daemon/remote/sent_sweeps.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/protocol/client.hpp"
#include "results/answers/content_hash.hpp"

namespace sweepd {

Path data_folder_for(const std::string& host) {
  return users_folder("XDG_DATA_HOME", ".local/share") / "sweepd/results" / url_encoded(host, "@:");
}

Path SentSweeps::mark_of(const Path& sweep) const {
  return data_folder_for(host_) / ".sent" / content_hash(sweep.native());
}

void SentSweeps::add(const Path& sweep) const {
  make_directories(mark_of(sweep).parent_path());
  write_file(mark_of(sweep), sweep.native());
}

std::optional<Path> SentSweeps::original_of(const Path& copy) const {
  if (!is_within(copy, root_)) return std::nullopt;
  const Path sweep = resolve_path("/", copy.lexically_relative(root_));
  return is_present(mark_of(sweep)) && is_folder(sweep) ? std::optional(sweep) : std::nullopt;
}

}  // namespace sweepd
