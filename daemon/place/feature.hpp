#pragma once

namespace sweepd {

class Operations;
class Presenters;
struct Wiring;

/// Before the features that judge a run by its past.
void install_places(Wiring& daemon);
void add_kind_operation(Operations& operations);
void add_place_operations(Operations& operations);
void add_place_presenter(Presenters& presenters);

}  // namespace sweepd
