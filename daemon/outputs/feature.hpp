#pragma once

namespace sweepd {

class Operations;

void add_output_operations(Operations& operations);

}  // namespace sweepd
