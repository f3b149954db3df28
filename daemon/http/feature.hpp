#pragma once

namespace sweepd {

class Operations;

void add_registry_operations(Operations& operations);

}  // namespace sweepd
