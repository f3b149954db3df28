#include "daemon/place/cli.hpp"

#include "daemon/place/feature.hpp"
#include "daemon/run_cli/presenter.hpp"
#include "daemon/run_cli/submitting.hpp"

namespace sweepd {
namespace {

class PlaceOption : public Presenter {
 public:
  void add_options(CommandOptions& options, Asking asking) override {
    if (asking == Asking::kSweep) add_history_option(options, wish_.history);
  }

  void add_fields(Sections& fields) override { fields.add(wish_); }

 private:
  PlaceWish wish_;
};

}  // namespace

void add_history_option(CommandOptions& options, Text& place) {
  options.value("--history", "PLACE", place,
                "The folder or s3://BUCKET/PREFIX that keeps the sweep's past and its alerts");
}

std::vector<std::pair<SweepName, LedgerView>> open_history(Client& client, const std::string& place,
                                                           const Text& sweep, bool with_launches) {
  const OpenedPlace opened = client.call(
      OpenPlace{.history = place, .sweep = sweep_named(sweep).sweep.value_or(""), .launches = with_launches});
  tell_warnings(opened.warnings);
  std::vector<std::pair<SweepName, LedgerView>> named;
  named.reserve(opened.ledgers.size());
  for (const LedgerView& ledger : opened.ledgers)
    named.emplace_back(SweepName{.sweep = ledger.sweep, .ledger = ledger.id}, ledger);
  return named;
}

void add_place_presenter(Presenters& presenters) { presenters.add<PlaceOption>(); }

}  // namespace sweepd
