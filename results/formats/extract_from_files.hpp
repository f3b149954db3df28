#pragma once

#include "results/extract/extractor.hpp"
#include "results/formats/readings.hpp"

namespace sweepd {

/// Adds each record to `readings`.
RecordSink record_reader(Readings& readings);

/// Hands the file to the extractor, however large it is.
void scan_file(const Path& file, Extractor& extractor);

/// Applies a rule to these files below `folder`. Returns the problem if it finds nothing, or a file is
/// broken.
std::string extract_from_files(const ExtractRule& rule, const Extraction& of, const Path& folder,
                               const std::vector<Path>& files, const RecordSink& sink,
                               const Masker& masker = Masker());

}  // namespace sweepd
