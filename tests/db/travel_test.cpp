#include "db/travel/copied_tables.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

// A column that a migration adds would otherwise stay behind unnoticed.
TEST(Travel, EachColumnOfACopiedTableTravelsOrIsKnownToStay) {
  const TempFolder folder;
  Database db(folder / "db");
  Strings staying;
  for (const CopiedTable& table : copied_tables()) {
    Strings columns =
        db.select("SELECT name FROM pragma_table_info(?)", {table.name}, [](Row& row) { return row.text(); });
    std::erase(columns, "run_id");
    for (const CopiedColumn& column : table.columns) EXPECT_EQ(std::erase(columns, column.name), 1);
    for (const std::string& column : columns) staying.push_back(std::string(table.name) + "." + column);
  }
  EXPECT_EQ(staying, (Strings{"fingerprints.id", "events.id", "events.is_start", "steps.is_open"}));
}

TEST(Travel, RunsAreRenumberedInFieldsAndSentencesAndOtherNumbersStay) {
  Json alert = {{"first_run", 3},
                {"raised_by", 9},
                {"recovered_in", 0},
                {"number", 3},
                {"follow_ups", {3, 4}},
                {"news", "Run 3 lost 4% in 3 of runs 3 and 4, unlike run 9 and x3; see 'sweepctl status 4'"}};
  renumber_runs(alert, [](RunId run) { return run < 9 ? std::optional(run + 100) : std::nullopt; });
  const Json expected = {
      {"first_run", 103},
      {"raised_by", 0},
      {"recovered_in", 0},
      {"number", 3},
      {"follow_ups", {103, 104}},
      {"news", "Run 103 lost 4% in 3 of runs 103 and 104, unlike run 9 and x3; see 'sweepctl status 104'"}};
  EXPECT_EQ(alert, expected);
}

}  // namespace sweepd
