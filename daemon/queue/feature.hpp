#pragma once

namespace sweepd {

struct Wiring;

void install_queue_service(Wiring& daemon);
void install_read_service(Wiring& daemon);

}  // namespace sweepd
