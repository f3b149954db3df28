#include "base/files.hpp"
#include "daemon/bundle/feature.hpp"
#include "daemon/bundle/messages.hpp"
#include "daemon/bundle/packed_parts.hpp"

namespace sweepd {
namespace {

constexpr Bytes kLargestBundle = 2 * kGiB;

Fd bundle_of(Store&& store, RunId run) { return pack_bundle(store, store.runs.get(run)); }

Nothing write_bundle(const WriteBundle& request) {
  const Fd bundle = bundle_of(Store(request.database, ReadOnly()), request.run);
  go_on_as(request.user);
  const auto kind = std::filesystem::status(request.file).type();
  if (!is_folder(request.file.parent_path()) ||
      (kind != std::filesystem::file_type::regular && kind != std::filesystem::file_type::not_found))
    fail(Fault::kInput, "cannot write {}: name a file in a folder that exists", request.file.string());
  replace_file(request.file, read_up_to(bundle.get(), kLargestBundle, "the bundle"), Durability::kOnDisk);
  return {};
}

Nothing read_bundle(const ReadBundle& request) {
  send_bundle(open_regular_file(request.file, kLargestBundle), request.file);
  return {};
}

}  // namespace

void add_bundle_operations(Operations& operations) {
  operations.add(write_bundle);
  operations.add(read_bundle);
}

}  // namespace sweepd
