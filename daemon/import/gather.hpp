#pragma once

#include "daemon/import/messages.hpp"

namespace sweepd {

constexpr std::size_t kMaxImportedFiles = 10'000;
constexpr Bytes kMaxImportedSize = 8 * kGiB;

/// Copies these files, and the result files in these folders and zip archives, each into a folder of its
/// own: `into`/0, `into`/1 and so on. The files of one published launch share a folder. `only_tables` takes
/// just an archive's CSV files.
GatheredFiles gather_result_files(const std::vector<Path>& paths, const Path& into, bool only_tables);

}  // namespace sweepd
