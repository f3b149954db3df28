#include "runners/gpu/smi/gpu_report.hpp"
#include "runners/host/kernel_files.hpp"
#include "runners/host/telemetry.hpp"
#include "runners/host/validity.hpp"
#include "tests/support/testing.hpp"

namespace sweepd {

TEST(CpuList, AnySetReadsBackAsWritten) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    CpuList cpus;
    for (auto left = random() % 40; left > 0; --left) cpus.insert(static_cast<int>(random() % 48));
    EXPECT_EQ(parse_cpu_list(format_cpu_list(cpus, trial % 2 == 0 ? "," : " ")), cpus);
  }
  for (const char* bad : {"3-1", "-1", "a", "1-", "8192"}) EXPECT_FALSE(parse_cpu_list(bad)) << bad;
}

TEST(SmiRow, UnitsAreOptionalAndNoValueIsNotZero) {
  const Strings fields{"uuid", "a", "b", "c", "d", "name"};
  const SmiRow row = SmiRow::parse("GPU-1, 631.95 W, [N/A], N/A, , one, two\r", fields).value();
  EXPECT_EQ(row.number("a"), 631.95);
  for (const char* field : {"b", "c", "d"}) EXPECT_FALSE(row.number(field));
  EXPECT_EQ(row.text("name"), "one, two");
  EXPECT_EQ(row.fault(), "");
  EXPECT_EQ(SmiRow::parse("GPU-1, [GPU is lost]", {"uuid", "a"})->fault(), "[GPU is lost]");
  EXPECT_FALSE(SmiRow::parse("uuid, a, b, c, d, name", fields));
  EXPECT_FALSE(SmiRow::parse("GPU-1, 63", fields));
}

TEST(Validity, NamesEachCauseOnce) {
  Validity validity;
  for (int sample = 0; sample < 3; ++sample)
    validity.take_sample({}, {.reasons = kGpuIdle | kSoftwareThermal | kPowerCap});
  validity.take_cpu_load({0, 1}, Seconds(100), Seconds(205), Seconds(200));
  EXPECT_THAT(validity.disturbances(), ElementsAre(HasSubstr("sw_thermal_slowdown")));
}

TEST(BoundedSeries, ALongJobIsThinnedEvenlyAndKeepsEveryReason) {
  BoundedSeries<GpuSample> series;
  for (int second = 0; second < 172'800; ++second)
    series.add({.time = static_cast<double>(second), .reasons = second == 777 ? kPowerBrake : 0U});
  ASSERT_EQ(series.samples().size(), 675);
  for (std::size_t at = 0; at < 675; ++at) {
    EXPECT_EQ(series.samples()[at].time, at * 256);
    EXPECT_EQ(series.samples()[at].reasons != 0, at == 3);
  }
}

TEST(CpuTimes, InterruptsAreBusyButBelongToNoProcess) {
  const std::string stat = "cpu  900 0 0 900\ncpu0 100 0 100 600 0 100 100 0\ncpu1 700 0 0 300\nintr 5";
  const CpuTimes first = parse_cpu_times(stat, {0}).value();
  EXPECT_THAT((std::array{first.processes, first.busy, first.total}), ElementsAre(2, 4, 10));
  EXPECT_EQ(parse_cpu_times(stat, {})->total, 18);
  EXPECT_FALSE(parse_cpu_times(stat, {7}));
}

}  // namespace sweepd
