#pragma once

namespace sweepd {

class Operations;
struct Wiring;

void install_goals(Wiring& daemon);
void add_goal_operations(Operations& operations);

}  // namespace sweepd
