#pragma once

#include "daemon/api/views.hpp"
#include "results/formats/csv.hpp"

namespace sweepd {

constexpr std::string_view kResultColumns =
    "config,job,matrix,shard,round,benchmark,metric,value,unit,better,partial,variant,node,gpu";

inline std::string csv_row(const MeasurementView& row) {
  return formatted("{},{},{},{},{},{},{},{},{},{},{},{},{},{}", csv_text(row.config), csv_text(row.job),
                   csv_text(dump_json(row.matrix)), row.shard, row.round, csv_text(row.benchmark),
                   csv_text(row.metric), dump_json(row.value), csv_text(row.unit),
                   row.direction == Knowledge::kKnown ? name_of(row.better) : "", row.partial,
                   csv_text(row.variant), csv_text(row.node), csv_text(row.gpu.value_or("")));
}

}  // namespace sweepd
