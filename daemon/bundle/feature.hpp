#pragma once

namespace sweepd {

class Operations;
struct Wiring;

void install_bundles(Wiring& daemon);
void add_bundle_operations(Operations& operations);

}  // namespace sweepd
