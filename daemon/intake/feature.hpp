#pragma once

namespace sweepd {

class Operations;

void add_intake_operations(Operations& operations);

}  // namespace sweepd
