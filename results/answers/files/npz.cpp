#include "results/answers/files/npz.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "base/zip_reader.hpp"
#include "results/answers/answer.hpp"

namespace sweepd {

std::optional<Strings> unpack_npz(const Path& zip, const Path& folder, Bytes limit) {
  const auto require_room = [&](Bytes size) {
    if (size > limit)
      fail(Fault::kInput, "unpacked, it passes the limit of {} for one launch's answers",
           format_size(kMaxAnswersSize));
  };
  const Fd file = open_regular_file(zip, kMaxAnswersSize);
  Strings names;
  Bytes stated = 0;
  for (ZipReader listing(file.get(), "it"); const auto name = listing.next();) {
    if (!name->ends_with(".npy")) return std::nullopt;
    names.push_back(name->substr(0, name->size() - 4));
    require_room(stated += std::min(listing.stated_size(), limit + 1));
    if (names.size() > kMaxAnswers)
      fail(Fault::kInput, "it has more arrays than the limit of {}", kMaxAnswers);
  }

  make_directories(folder, 0700);
  lseek(file.get(), 0, SEEK_SET);
  ZipReader reader(file.get(), "it");
  std::string piece(256 * kKiB, '\0');
  Bytes written = 0;
  for (std::size_t at = 0; at < names.size() && reader.next(); ++at) {
    const Fd target = open_file(folder / std::to_string(at), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    while (const std::size_t count = reader.read(piece.data(), piece.size())) {
      require_room(written += count);
      write_all(target.get(), std::string_view(piece).substr(0, count), "an unpacked array");
    }
  }
  return names;
}

}  // namespace sweepd
