#include "db/bisection_store.hpp"

#include "base/json.hpp"

namespace sweepd {

BisectionRow BisectionStore::get(RunId run) {
  return db_
      .select_one("SELECT probes, progress, result, report FROM bisections WHERE run_id = ?", {run},
                  [](Row& row) {
                    return BisectionRow{parse_json(row.text()).get<std::vector<Probe>>(), row.text(),
                                        row.text(), row.text()};
                  })
      .value_or(BisectionRow());
}

void BisectionStore::save(RunId run, const BisectionRow& row) {
  db_.execute("REPLACE INTO bisections VALUES (?, ?, ?, ?, ?)",
              {run, dump_json(row.probes), row.progress, row.result, row.report});
}

}  // namespace sweepd
