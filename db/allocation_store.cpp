#include "db/allocation_store.hpp"

#include "base/json.hpp"

namespace sweepd {
namespace {

const std::string kSelectAllocations =
    "SELECT id, name, steps, job_id, state, reason, node, facts, is_open FROM allocations ";

AllocationRow read_allocation(Row& row) {
  return {
      row.integer(), row.text(), parse_json(row.text()).get<std::vector<StepId>>(), row.integer(), row.text(),
      row.text(),    row.text(), parse_json(row.text()).get<StringMap>(),           row.boolean()};
}

}  // namespace

std::int64_t AllocationStore::add(RunId run, const AllocationRow& row) {
  return db_.execute("INSERT INTO allocations (run_id, name, steps) VALUES (?, ?, ?)",
                     {run, row.name, dump_json(row.steps)});
}

void AllocationStore::update(const AllocationRow& row) {
  db_.execute(
      "UPDATE allocations SET job_id = ?, state = ?, reason = ?, node = ?, facts = ?, is_open = ? WHERE id = "
      "?",
      {row.job_id, row.state, row.reason, row.node, dump_json(row.facts), row.is_open, row.id});
}

std::vector<AllocationRow> AllocationStore::open(RunId run) {
  return db_.select(
      kSelectAllocations + "INDEXED BY open_allocations WHERE run_id = ? AND is_open ORDER BY id", {run},
      read_allocation);
}

bool AllocationStore::any_open() {
  return db_.find_integer("SELECT 1 FROM allocations WHERE is_open LIMIT 1").has_value();
}

std::optional<AllocationRow> AllocationStore::last_placed(RunId run) {
  return db_.select_one(kSelectAllocations + "WHERE run_id = ? AND node != '' ORDER BY id DESC LIMIT 1",
                        {run}, read_allocation);
}

std::vector<StringMap> AllocationStore::fingerprints(RunId run) {
  return db_.select(
      "SELECT facts FROM allocations WHERE run_id = ? AND facts != '{}' GROUP BY facts ORDER BY max(id) DESC",
      {run}, [](Row& row) { return parse_json(row.text()).get<StringMap>(); });
}

}  // namespace sweepd
