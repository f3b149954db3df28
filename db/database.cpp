#include "db/database.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "db/migrations.hpp"

namespace sweepd {
namespace {

constexpr int kBusyMilliseconds = 5000;
/// Only an outsider can lock the daemon out, and its clients wait while it does.
constexpr int kDaemonsBusyMilliseconds = 100;

[[noreturn]] void fail_database(const SQLite::Exception& error, const Path& file) {
  const bool is_full =
      error.getErrorCode() == SQLITE_FULL || free_space(file.parent_path()).value_or(kGiB) < kMiB;
  fail(is_full ? Fault::kNoSpace : Fault::kFailure, "{}: {}", file.string(),
       is_full ? "the disk is full" : error.what());
}

/// No process uses SQLite on two threads, and its locks and tallies cost a sixth of an import.
std::unique_ptr<SQLite::Database> connect_to(const Path& file, int mode) {
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  return std::make_unique<SQLite::Database>(file.string(), mode | SQLITE_OPEN_NOMUTEX, kBusyMilliseconds);
}

void bind_parameters(SQLite::Statement& statement, std::span<const Parameter> parameters) {
  int index = 0;
  for (const Parameter& parameter : parameters) {
    ++index;
    std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (std::is_same_v<T, std::monostate>) {
            statement.bind(index);
          } else if constexpr (std::is_same_v<T, const char*>) {
            statement.bindNoCopy(index, value);
          } else if constexpr (std::is_same_v<T, std::span<const char>>) {
            statement.bindNoCopy(index, static_cast<const void*>(value.data()),
                                 static_cast<int>(value.size()));
          } else {
            statement.bind(index, value);
          }
        },
        parameter.value);
  }
}

}  // namespace

std::int64_t Row::integer() { return statement_.getColumn(column_++).getInt64(); }
double Row::real() { return statement_.getColumn(column_++).getDouble(); }
std::string Row::text() { return statement_.getColumn(column_++).getString(); }

Json Row::value() {
  const SQLite::Column column = statement_.getColumn(column_++);
  if (column.isNull()) return nullptr;
  if (column.isInteger()) return column.getInt64();
  return column.isFloat() ? Json(column.getDouble()) : Json(column.getString());
}

bool Row::skip_null() {
  const bool is_null = statement_.isColumnNull(column_);
  if (is_null) ++column_;
  return is_null;
}

Database::Database(const Path& file) : file_(file) {
  open_file(file, O_RDWR | O_CREAT, 0600);
  try {
    connection_ = connect_to(file, SQLite::OPEN_READWRITE);
  } catch (const SQLite::Exception& error) {
    fail_database(error, file);
  }
  // Closing would otherwise fold a newer sweepd's write-ahead log into its database.
  sqlite3_db_config(connection_->getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  require_known_schema(*this, file);
  sqlite3_db_config(connection_->getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  was_replaced_ = select_one("PRAGMA journal_mode", {}, [](Row& row) { return row.text(); }) != "wal";
  execute_script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA temp_store = "
      "MEMORY;");
  migrate(*this);
  connection_->setBusyTimeout(kDaemonsBusyMilliseconds);
}

Database::Database(const Path& file, ReadOnly /*tag*/) try
    : file_(file), connection_(connect_to(file, SQLite::OPEN_READONLY)) {
  execute_script("BEGIN");
  if (find_integer("PRAGMA user_version") != latest_schema_version())
    fail(Fault::kFailure, "sweepd has been upgraded; restart it");
} catch (const SQLite::Exception& error) {
  fail_database(error, file);
}

Database::~Database() = default;

void Database::for_each(const std::string& sql, Parameters parameters,
                        const std::function<void(Row&)>& visit) {
  run(sql, parameters, visit);
}

std::int64_t Database::insert(const std::string& sql, std::span<const Parameter> values) {
  std::int64_t id = 0;
  run(sql, values, [&](Row& row) { id = row.integer(); });
  return id;
}

void Database::execute_for_rows(const std::string& sql, std::size_t columns,
                                std::span<const Parameter> values) {
  const std::string row = "(" + join(Strings(columns, "?"), ", ") + ")";
  for (const std::size_t rows : {100, 1}) {
    if (values.size() < rows * columns) continue;
    const std::string statement = replace_all(sql, "ROWS", join(Strings(rows, row), ", "));
    for (; values.size() >= rows * columns; values = values.subspan(rows * columns))
      run(statement, values.first(rows * columns), [](Row& /*row*/) {});
  }
}

void Database::run(const std::string& sql, std::span<const Parameter> parameters,
                   const std::function<void(Row&)>& visit) try {
  auto& statement = statements_[sql];
  if (!statement) statement = std::make_unique<SQLite::Statement>(*connection_, sql);
  // A statement left half-read would keep its transaction open.
  const auto reset = [](SQLite::Statement* used) { used->tryReset(); };
  const std::unique_ptr<SQLite::Statement, decltype(reset)> in_use(statement.get(), reset);
  bind_parameters(*in_use, parameters);
  while (in_use->executeStep()) {
    Row row(*in_use);
    visit(row);
  }
} catch (const SQLite::Exception& error) {
  fail_database(error, file_);
}

void Database::require_file_in_place() {
  int has_moved = 0;
  sqlite3_file_control(connection_->getHandle(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
  if (has_moved == 0) return;
  // This connection is the only way left to what it held.
  const Path rescued = file_.string() + ".rescued";
  if (!is_present(rescued)) {
    open_file(rescued, O_WRONLY | O_CREAT, 0600);
    for_each("VACUUM INTO ?", {rescued.native()}, [](Row& /*row*/) {});
  }
  fail(Fault::kFailure,
       "{0} was deleted or replaced while sweepd ran, and what it held is now in {1}; stop sweepd, delete "
       "{0}-wal, rename that copy to {0}, and start again",
       file_.string(), rescued.string());
}

std::int64_t Database::execute(const std::string& sql, Parameters parameters) {
  if (!in_transaction_) require_file_in_place();
  for_each(sql, parameters, [](Row& /*row*/) {});
  return connection_->getLastInsertRowid();
}

void Database::execute_script(const std::string& sql) try {
  connection_->exec(sql);
} catch (const SQLite::Exception& error) {
  fail_database(error, file_);
}

std::optional<std::int64_t> Database::find_integer(const std::string& sql, Parameters parameters) {
  std::optional<std::int64_t> found;
  for_each(sql, parameters, [&](Row& row) {
    if (!row.skip_null()) found = row.integer();
  });
  return found;
}

void Database::skip_ids(const char* table, std::int64_t last) {
  if (last <= find_integer("SELECT seq FROM sqlite_sequence WHERE name = ?", {table}).value_or(0)) return;
  transact([&] {
    execute("DELETE FROM sqlite_sequence WHERE name = ?", {table});
    execute("INSERT INTO sqlite_sequence VALUES (?, ?)", {table, last});
  });
}

void Database::transact(const std::function<void()>& change) {
  if (in_transaction_) return change();
  execute("BEGIN IMMEDIATE");
  in_transaction_ = true;
  try {
    change();
    execute("COMMIT");
    in_transaction_ = false;
  } catch (...) {
    in_transaction_ = false;
    connection_->tryExec("ROLLBACK");  // SQLite has done so already after some errors.
    throw;
  }
}

std::string find_damage(const Path& file) try {
  Database database(file, ReadOnly());
  const Strings findings = database.select("PRAGMA quick_check(3)", {}, [](Row& row) { return row.text(); });
  return findings == Strings{"ok"} ? "" : one_line(join(findings, "; "));
} catch (const Error& error) {
  return error.what();
}

void copy_database(const Path& file, const Path& destination) try {
  open_file(destination, O_WRONLY | O_CREAT | O_EXCL, 0600);
  const SQLite::Database source(file.string(), SQLite::OPEN_READONLY, kBusyMilliseconds);
  SQLite::Statement vacuum(source, "VACUUM INTO ?");
  vacuum.bind(1, destination.string());
  vacuum.exec();
  sync_path(destination);
} catch (const SQLite::Exception& error) {
  unlink(destination.c_str());
  fail_database(error, destination);
}

}  // namespace sweepd
