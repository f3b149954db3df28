#pragma once

#include <functional>
#include <memory>
#include <span>
#include <variant>

#include "base/names.hpp"
#include "base/types.hpp"

namespace SQLite {  // NOLINT(readability-identifier-naming): SQLiteCpp's.
class Database;
class Statement;
}  // namespace SQLite

namespace sweepd {

using RunId = std::int64_t;
using TaskId = std::int64_t;
using StepId = std::int64_t;
using LedgerId = std::int64_t;

/// A value for a `?`. It does not own its text.
class Parameter {
 public:
  // NOLINTBEGIN(google-explicit-constructor): so that a list of parameters reads as a list of values.
  template <std::integral T>
  Parameter(T number) : value(static_cast<std::int64_t>(number)) {}
  Parameter(double number) : value(number) {}
  Parameter(const std::string& text) : value(text.c_str()) {}
  Parameter(const char* text) : value(text) {}
  /// A blob.
  Parameter(std::span<const char> bytes) : value(bytes) {}
  template <NamedEnum Enum>
  Parameter(Enum named) : value(name_of(named).data()) {}
  template <typename T>
  Parameter(const std::optional<T>& maybe) {
    if (maybe) value = Parameter(*maybe).value;
  }
  // NOLINTEND(google-explicit-constructor)

  std::variant<std::monostate, std::int64_t, double, const char*, std::span<const char>> value;
};
using Parameters = std::initializer_list<Parameter>;

/// Gives its columns from left to right.
class Row {
 public:
  explicit Row(SQLite::Statement& statement) : statement_(statement) {}
  std::int64_t integer();
  int small_integer() { return static_cast<int>(integer()); }
  bool boolean() { return integer() != 0; }
  double real();
  std::string text();
  /// A number, a text or null, whichever it is.
  Json value();
  /// Consumes the column only if it is null.
  bool skip_null();

  std::optional<int> optional_integer() {
    return skip_null() ? std::nullopt : std::optional(small_integer());
  }
  std::optional<double> optional_real() { return skip_null() ? std::nullopt : std::optional(real()); }
  template <NamedEnum Enum>
  Enum named() {
    return from_name<Enum>(text()).value();
  }

 private:
  SQLite::Statement& statement_;
  int column_ = 0;
};

struct ReadOnly {};

/// A connection, with its statements kept prepared. Failures are thrown as sweepd::Error.
class Database {
 public:
  /// Creates the file or migrates it. Refuses, and leaves untouched, one from a newer sweepd.
  explicit Database(const Path& file);
  /// For a worker: it sees the database as of one moment, however long it reads.
  Database(const Path& file, ReadOnly /*tag*/);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Returns the id of the row inserted, if one was.
  std::int64_t execute(const std::string& sql, Parameters parameters = {});
  /// For an INSERT that ends in "RETURNING id", with as many values as the caller has gathered.
  std::int64_t insert(const std::string& sql, std::span<const Parameter> values);
  /// For many rows of `columns` values each, which stand where `sql` has the word ROWS. Far quicker than a
  /// statement for each.
  void execute_for_rows(const std::string& sql, std::size_t columns, std::span<const Parameter> values);
  void execute_script(const std::string& sql);
  void for_each(const std::string& sql, Parameters parameters, const std::function<void(Row&)>& visit);
  std::optional<std::int64_t> find_integer(const std::string& sql, Parameters parameters = {});

  template <typename Reader>
  auto select(const std::string& sql, Parameters parameters, const Reader& read) {
    std::vector<decltype(read(std::declval<Row&>()))> values;
    for_each(sql, parameters, [&](Row& row) { values.push_back(read(row)); });
    return values;
  }

  template <typename Reader>
  auto select_one(const std::string& sql, Parameters parameters, const Reader& read) {
    auto values = select(sql, parameters, read);
    return values.empty() ? std::nullopt : std::optional(std::move(values.front()));
  }

  /// Makes the table's next ids larger than `last`.
  void skip_ids(const char* table, std::int64_t last);
  [[nodiscard]] bool was_replaced() const { return was_replaced_; }

  /// Throws if the file is no longer the one that was opened, after saving a copy. Every write checks this.
  void require_file_in_place();

  /// All of `change` or none of it, on disk when this returns. A nested call joins the outer one.
  void transact(const std::function<void()>& change);

 private:
  void run(const std::string& sql, std::span<const Parameter> parameters,
           const std::function<void(Row&)>& visit);

  Path file_;
  std::unique_ptr<SQLite::Database> connection_;
  std::map<std::string, std::unique_ptr<SQLite::Statement>> statements_;
  bool in_transaction_ = false;
  bool was_replaced_ = false;
};

/// Reads all of it. Empty if it is sound.
std::string find_damage(const Path& file);

/// Copies a database that is in use, as of one moment, to a file that must not exist.
void copy_database(const Path& file, const Path& destination);

}  // namespace sweepd
