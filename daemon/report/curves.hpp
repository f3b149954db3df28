#pragma once

#include "daemon/report/messages.hpp"
#include "db/sample_reader.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

/// It keeps a report small.
double to_six_digits(double value);

void add_curves(MetricPart& data, const RunSpec& spec, const SampleReader& reader,
                const std::map<std::string, ConfigSamples>& samples);

}  // namespace sweepd
