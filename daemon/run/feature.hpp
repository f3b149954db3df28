#pragma once

namespace sweepd {

class Operations;

void add_run_operations(Operations& operations);

}  // namespace sweepd
