#pragma once

// Records of the PyTorch benchmark database, as its uploader would send them.

#include "results/measurement.hpp"
#include "sweeps/spec/ci.hpp"

namespace sweepd {

/// The entry of `runners` for a host with this fingerprint.
Json v3_runner(const StringMap& fingerprint);

/// Adds the uploader's fields to a producer's record, whose own win. `runners` may be an empty list.
Json complete_v3_record(Json record, const CiInfo& ci, std::int64_t timestamp, const Json& runners);

/// `names` may hold benchmark, mode, dtype, model, type, backend and runner.
Json v3_record(const Measurement& measurement, const StringMap& names, const StringMap& extra_info);

/// Fills in `$NAME` and `${NAME}`, and leaves unknown ones as they are.
std::string fill_in_variables(std::string_view text, const Variables& variables);

}  // namespace sweepd
