// `run --commits`, which fills a sweep's history from old commits.
#pragma once

namespace sweepd {

class Operations;
class Presenters;
struct Wiring;

void install_backfill(Wiring& daemon);
void add_backfill_operations(Operations& operations);
void add_backfill_presenter(Presenters& presenters);

}  // namespace sweepd
