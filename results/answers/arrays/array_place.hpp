#pragma once

#include "results/answers/arrays/array_gaps.hpp"

namespace sweepd {

/// Where and by how much two arrays of one shape and type differ beyond the allowance: "row 511 is all
/// zeros".
std::string where_arrays_differ(AnswerFiles& files, const Yardstick& yardstick, const AnswerPair& pair,
                                const AnswerGap& gap, double allowance);

/// "0.031%", or "2.4e-08" for what is too small for that.
std::string shown_share(double share);

}  // namespace sweepd
