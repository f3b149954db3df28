#pragma once

#include "base/types.hpp"
#include "results/formats/launch_reader.hpp"

namespace sweepd {

/// The numbers of a JSON result file that its reader does not take, such as counts of iterations and the
/// machine's sizes. It gives how many stand at each path, in which `*` is any element of a list.
std::map<std::string, std::size_t> other_numbers_in(const NamedText& file);

}  // namespace sweepd
