#pragma once

namespace sweepd {

class Operations;

void add_analysis_operations(Operations& operations);

}  // namespace sweepd
