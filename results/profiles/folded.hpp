#pragma once

#include "results/profiles/byte_window.hpp"
#include "results/profiles/focus.hpp"
#include "results/profiles/profile.hpp"

namespace sweepd {

bool is_folded_line(std::string_view line);

/// Lines of `root;caller;leaf 42`. The format has no rate, so one is taken from a name such as
/// `x.999hz.folded`.
Profile read_folded(ByteWindow& window, const std::string& file_name);

/// Only the stacks of one benchmark. Nothing if it has none.
std::optional<Profile> read_folded_benchmark(const Path& file, const Focus& focus);

}  // namespace sweepd
