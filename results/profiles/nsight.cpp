#include "results/profiles/nsight.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/profiles/profile_names.hpp"

namespace sweepd {
namespace {

/// As `immutable`, SQLite takes no lock and makes no file beside it.
std::string immutable_uri(const Path& file) {
  auto path = replace_all(std::filesystem::absolute(file).string(), "%", "%25");
  path = replace_all(replace_all(path, "?", "%3f"), "#", "%23");
  return "file://" + path + "?immutable=1";
}

const char* copy_name(int kind) {
  switch (kind) {
    case 1: return "Memcpy HtoD";
    case 2: return "Memcpy DtoH";
    case 8: return "Memcpy DtoD";
    case 10: return "Memcpy PtoP";
    default: return "Memcpy";
  }
}

/// A correlation id is unique only within its process, which is in bits 24 to 47 of a global id.
std::int64_t launch_id(const SQLite::Column& global_id, const SQLite::Column& correlation) {
  if (correlation.isNull()) return kNoCorrelation;
  return ((global_id.getInt64() >> 24 & 0xffffff) << 32) | (correlation.getInt64() & 0xffffffff);
}

class NsightReader {
 public:
  explicit NsightReader(const Path& file)
      : database_(immutable_uri(file), SQLite::OPEN_READONLY | SQLite::OPEN_URI) {
    auto* const handle = database_.getHandle();
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, static_cast<int>(4 * kMiB));
    // Reading takes a few instructions for each byte at most, unless the file's own schema makes work.
    thousands_left_ = static_cast<std::int64_t>(std::filesystem::file_size(file) / 100) + 1000;
    const auto is_spent = [](void* left) { return --*static_cast<std::int64_t*>(left) < 0 ? 1 : 0; };
    sqlite3_progress_handler(handle, 1000, is_spent, &thousands_left_);
    database_.exec("PRAGMA cell_size_check = ON");
  }

  Timeline read() {
    if (columns_of("StringIds").empty()) {
      fail(Fault::kInput, "it is an SQLite file, but not from `nsys export --type sqlite`");
    }
    each("StringIds", {"id", "value"}, [&](SQLite::Statement& row) {
      strings_[row.getColumn(0).getInt64()] = written_.id_of(row.getColumn(1).getText());
    });
    read_work("KERNEL", "demangledName", WorkKind::kKernel,
              [&](const SQLite::Column& id) { return kernel_key(string_at(id)); });
    read_work("MEMCPY", "copyKind", WorkKind::kCopy,
              [](const SQLite::Column& kind) { return copy_name(kind); });
    read_work("MEMSET", "bytes", WorkKind::kFill, [](const SQLite::Column& /*bytes*/) { return "Memset"; });
    const auto without_graphs = timeline_.work.size();
    read_work("GRAPH_TRACE", "graphId", WorkKind::kKernel,
              [](const SQLite::Column& /*id*/) { return "CUDA graph"; });
    if (timeline_.work.size() > without_graphs) {
      timeline_.notes.emplace_back(
          "it has CUDA graphs without their kernels; record with --cuda-graph-trace=node");
    }
    if (timeline_.work.empty())
      fail(Fault::kInput, "it holds no GPU work; record with `nsys profile --trace=cuda,nvtx`");
    read_calls();
    read_ranges();
    each("TARGET_INFO_GPU", {"id", "name"}, [&](SQLite::Statement& row) {
      timeline_.cards[row.getColumn(0).getInt()] = row.getColumn(1).getText();
    });
    return std::move(timeline_);
  }

 private:
  /// None for a view or a virtual table, which would run the file's own code.
  Strings columns_of(const std::string& table) {
    SQLite::Statement plain(database_,
                            "SELECT 1 FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name = ?");
    plain.bind(1, table);
    Strings columns;
    if (!plain.executeStep()) return columns;
    SQLite::Statement listed(database_, "PRAGMA table_info(" + table + ")");
    while (listed.executeStep()) columns.emplace_back(listed.getColumn(1).getText());
    return columns;
  }

  /// A table that is absent has no rows, and a column that is absent is null.
  template <typename Visit>
  void each(const std::string& table, const Strings& wanted, const Visit& visit) {
    for (const auto* const version : {"_V3", "_V2", ""}) {
      const auto columns = columns_of(table + version);
      if (columns.empty()) continue;
      Strings selected;
      for (const auto& column : wanted)
        selected.push_back(is_listed(columns, column) ? '"' + column + '"' : "NULL");
      SQLite::Statement rows(database_,
                             formatted("SELECT {} FROM {}{}", join(selected, ", "), table, version));
      while (rows.executeStep()) visit(rows);
      return;
    }
  }

  const std::string& string_at(const SQLite::Column& id) {
    const auto found = strings_.find(id.getInt64());
    return written_[id.isNull() || found == strings_.end() ? 0 : found->second];
  }

  template <typename Naming>
  void read_work(const std::string& table, const std::string& named_by, WorkKind kind, const Naming& name) {
    each("CUPTI_ACTIVITY_KIND_" + table, {"start", "end", "globalPid", "correlationId", "deviceId", named_by},
         [&](SQLite::Statement& row) {
           timeline_.add(GpuWork{row.getColumn(0).getInt64(), row.getColumn(1).getInt64(),
                                 launch_id(row.getColumn(2), row.getColumn(3)),
                                 timeline_.names.id_of(name(row.getColumn(5))),
                                 static_cast<std::int16_t>(row.getColumn(4).getInt()), kind});
         });
  }

  void add_span(SQLite::Statement& row, std::int64_t launch, const std::string& name, SpanKind kind) {
    if (row.getColumn(1).isNull()) return;
    timeline_.add(HostSpan{row.getColumn(0).getInt64(), row.getColumn(1).getInt64(), launch,
                           timeline_.names.id_of(name), timeline_.thread_named(row.getColumn(2).getText()),
                           kind});
  }

  void read_calls() {
    each("CUPTI_ACTIVITY_KIND_RUNTIME", {"start", "end", "globalTid", "correlationId", "nameId"},
         [&](SQLite::Statement& row) {
           const auto& name = string_at(row.getColumn(4));
           add_span(row, launch_id(row.getColumn(2), row.getColumn(3)), name.substr(0, name.find("_v")),
                    SpanKind::kCall);
         });
  }

  void read_ranges() {
    constexpr int kPushPop = 59;
    constexpr int kStartEnd = 60;
    each("NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId"},
         [&](SQLite::Statement& row) {
           const int type = row.getColumn(3).getInt();
           if (type != kPushPop && type != kStartEnd) return;
           const auto name = host_key(row.getColumn(4).isNull() ? string_at(row.getColumn(5))
                                                                : row.getColumn(4).getString());
           const auto kind = contains(name, "::") ? SpanKind::kOperator : SpanKind::kRange;
           add_span(row, kNoCorrelation, name, names_a_step(name) ? SpanKind::kStep : kind);
         });
  }

  std::int64_t thousands_left_ = 0;
  SQLite::Database database_;
  Timeline timeline_;
  NameTable written_;
  std::unordered_map<std::int64_t, NameId> strings_;
};

}  // namespace

Timeline read_nsight(const Path& file) {
  try {
    return NsightReader(file).read();
  } catch (const SQLite::Exception& error) {
    fail(Fault::kInput, "it is cut off or damaged ({}); export it again", one_line(error.what()));
  }
}

}  // namespace sweepd
