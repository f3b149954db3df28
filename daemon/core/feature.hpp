#pragma once

namespace sweepd {

class Operations;

void add_core_operations(Operations& operations);

}  // namespace sweepd
