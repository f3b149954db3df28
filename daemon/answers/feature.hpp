#pragma once

namespace sweepd {

class Operations;
struct Wiring;

/// After runs have their place in the history, and before bisection, alerts and reports, which go by its
/// verdicts.
void install_answers(Wiring& daemon);
void add_answer_operations(Operations& operations);
void add_npz_operation(Operations& operations);

}  // namespace sweepd
