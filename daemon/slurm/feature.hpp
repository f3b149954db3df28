#pragma once

namespace sweepd {

class Operations;
class Presenters;
struct Wiring;

void install_slurm(Wiring& daemon);
void add_slurm_operations(Operations& operations);
void add_slurm_presenter(Presenters& presenters);

}  // namespace sweepd
