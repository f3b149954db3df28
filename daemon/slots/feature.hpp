#pragma once

namespace sweepd {

class Operations;
struct Wiring;

void install_slots(Wiring& daemon);
void add_slot_operations(Operations& operations);

}  // namespace sweepd
