#include "tests/support/profiles.hpp"

#include "results/profiles/explain.hpp"
#include "results/profiles/explanation_text.hpp"
#include "tests/support/testing.hpp"

namespace sweepd::profile_tests {
namespace {

/// Compares two files with these contents, and checks that the causes and the remainder add up to the change.
Explanation explain_texts(const std::string& before, const std::string& after) {
  const TempFolder folder;
  write_file(folder / "profile0", before);
  write_file(folder / "profile1", after);
  Explanation answer = explain_profiles({folder / "profile0"}, {folder / "profile1"});
  double explained = 0;
  for (const Cause& cause : answer.causes) explained += cause.change();
  EXPECT_NEAR(explained + answer.remainder, answer.after - answer.before, 1e-9);
  return answer;
}

Explanation explain_traces(const Trace& before, const Trace& after) {
  return explain_texts(trace_text(before), trace_text(after));
}

/// The message of the input error with which two files are refused; empty if they are not.
std::string refusal_of_texts(const std::string& before, const std::string& after) {
  try {
    explain_texts(before, after);
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), Fault::kInput);
    return error.what();
  }
  return "";
}

/// "name: kind, why" for each cause.
Strings cause_lines(const Explanation& answer) {
  Strings lines;
  lines.reserve(answer.causes.size());
  for (const Cause& cause : answer.causes)
    lines.push_back(formatted("{}: {}, {}", cause.name, name_of(cause.kind), name_of(cause.why)));
  return lines;
}

}  // namespace

TEST(ProfileKernels, ChangedTemplateArgumentsMatchWithoutMergingOtherKernels) {
  const Trace after = renamed(lengthened(model_trace(), "CUDAFunctor_add", 4), "<4, at::native::CUDAF",
                              "<8, at::native::CUDAF");
  const Explanation answer = explain_traces(model_trace(), after);
  ASSERT_EQ(cause_lines(answer), Strings{"vectorized_elementwise_kernel<CUDAFunctor_add>: kernel, slower"});
  EXPECT_EQ(answer.causes[0].caller, "aten::add");
  EXPECT_NEAR(answer.causes[0].before, 200e-6, 1e-10);
}

TEST(ProfileKernels, AKernelNamedOnlyTritonTakesItsOperatorsName) {
  const auto taking = [](double duration) {
    const Layer sum{.operators = {"triton_red_fused_sum_3"}, .kernel = "triton_", .duration = duration};
    const Layer other{.operators = {"triton_poi_fused_4"}, .kernel = "triton_", .duration = 500};
    return trace_of({sum, other});
  };
  EXPECT_EQ(cause_lines(explain_traces(taking(100), taking(900))),
            Strings{"triton_red_fused_sum: kernel, slower"});
}

TEST(ProfileKernels, KernelsOfOneLauncherInDifferentOperatorsAreNotMerged) {
  Trace after = lengthened(model_trace(), "MulFunctor", 9);
  after = renamed(after, "MulFunctor", "GeluFunctor");
  after = renamed(after, "aten::mul", "aten::gelu");
  const Explanation answer = explain_traces(model_trace(), after);
  ASSERT_EQ(answer.causes.size(), 2U);
  EXPECT_EQ(name_of(answer.causes[0].why), "new");
  EXPECT_EQ(name_of(answer.causes[1].why), "gone");
}

TEST(ProfileKernels, ACollectiveThatOtherWorkCoversCostsNothing) {
  Trace after = model_trace();
  for (Span collective : kernels_named(after, "flash_fwd")) {
    collective.name = "ncclDevKernel_AllGather(x)";
    collective.thread = 9;
    after.spans.push_back(collective);
  }
  EXPECT_THAT(cause_lines(explain_traces(model_trace(), after)), IsEmpty());
  const Explanation uncovered = explain_traces(model_trace(), lengthened(model_trace(), "nccl", 3));
  EXPECT_THAT(explanation_text(uncovered), HasSubstr("other ranks"));
}

TEST(ProfileKernels, GapsOnTheGpuCountWhereTheHostRunsAhead) {
  const auto with_gaps = [](double gap) {
    Trace trace;
    for (int n = 0; n < 15; ++n) {
      trace.add("cuda_runtime", "cudaLaunchKernel", 50 * n + 1, 9, n + 1);
      trace.add("kernel", "k", 99 + (500 + gap) * n, 500, n + 1);
    }
    for (int n = 0; n < 5; ++n) trace.add("user_annotation", formatted("ProfilerStep#{}", n), 150 * n, 150);
    return trace;
  };
  const Explanation answer = explain_traces(with_gaps(0), with_gaps(300));
  EXPECT_NEAR(answer.after, 0.0024, 1e-9);
  EXPECT_EQ(cause_lines(answer), Strings{"GPU idle: idle, slower"});
}

TEST(ProfileKernels, DifferentCardsAreCalledThat) {
  Trace after = model_trace();
  after.card = "NVIDIA L4";
  const Explanation answer = explain_traces(model_trace(), after);
  ASSERT_EQ(answer.warnings.size(), 1U);
  EXPECT_THAT(answer.warnings[0], HasSubstr("different cards (NVIDIA H100 before, NVIDIA L4 after)"));
}

TEST(ProfileSteps, WarmUpAndAStubAreDroppedAndThatIsSaid) {
  Trace after = model_trace(3);
  const Pause warm_up{.time = step_spans(after).at(0).start + 1, .length = 1e6};
  insert_pauses(after, {warm_up});
  after.add("user_annotation", "ProfilerStep#9", warm_up.time + 2e6, 49);
  const Explanation answer = explain_traces(model_trace(), after);
  EXPECT_THAT(cause_lines(answer), IsEmpty());
  EXPECT_NEAR(answer.after, answer.before, 1e-9);
  EXPECT_THAT(answer.notes.at(0), HasSubstr("step 1 of 4"));
  EXPECT_THAT(answer.notes.at(0), HasSubstr("49.0 us and launches nothing"));
}

TEST(ProfileSteps, ALossInOnlySomeStepsIsNotCalledNoChange) {
  Trace after = model_trace(12);
  const std::vector<Span> steps = step_spans(after);
  std::vector<Pause> pauses;
  for (std::size_t n = 2; n < steps.size(); n += 3) pauses.push_back({steps[n].start + 1, 20'000});
  insert_pauses(after, pauses);
  const Explanation answer = explain_traces(model_trace(12), after);
  EXPECT_TRUE(answer.summary.starts_with("Only some steps")) << answer.summary;
  EXPECT_THAT(answer.warnings.at(0), HasSubstr("4 of 12 steps"));
}

TEST(ProfilesWithoutSteps, MoreWorkAndMoreCallsAreToldFromSlowerCalls) {
  const Trace before = without_steps(model_trace());
  const Explanation more_work = explain_traces(before, lengthened(model_trace(10), "sgemm", 2));
  EXPECT_EQ(more_work.per, "profile");
  EXPECT_THAT(more_work.notes.at(0), HasSubstr("no steps"));
  EXPECT_THAT(more_work.warnings.at(0), HasSubstr("different amounts of work"));
  EXPECT_EQ(cause_lines(more_work), Strings{"ampere_sgemm_128x64_nn: kernel, slower"});

  const Explanation more_calls = explain_traces(before, called_twice(model_trace(), "sgemm"));
  EXPECT_THAT(more_calls.warnings, IsEmpty());
  EXPECT_EQ(cause_lines(more_calls), Strings{"ampere_sgemm_128x64_nn: kernel, more-calls"});
}

TEST(ProfilesWithoutSteps, AFewMoreCallsAtTheWindowsEdgeAreNoSlowerKernel) {
  Trace after = without_steps(model_trace(31));
  const double edge = kernels_named(after, "flash_fwd").at(29).start;  // The last but one.
  std::erase_if(after.spans,
                [&](const Span& span) { return span.start >= edge && !contains(span.name, "flash_fwd"); });
  const Explanation answer = explain_traces(without_steps(model_trace(20)), after);
  for (const Cause& cause : answer.causes) EXPECT_EQ(name_of(cause.kind), "idle") << cause.name;
  EXPECT_THAT(answer.summary, HasSubstr("an estimate"));
}

TEST(ProfilesWithoutSteps, AStallBeforeTheFirstKernelCounts) {
  const Explanation answer =
      explain_traces(without_steps(model_trace(1)), without_steps(stalled(model_trace(1), 2000)));
  ASSERT_EQ(answer.causes.size(), 1U);
  EXPECT_EQ(name_of(answer.causes[0].kind), "idle");
  EXPECT_EQ(answer.causes[0].caller, "my::load_batch");
}

TEST(ProfilesWithoutSteps, MoreCallsOfSmallKernelsAreNotTakenForMoreWork) {
  const auto with_small_calls = [](int times) {
    Model model;
    model.push_back({.operators = {"mm"}, .kernel = "gemm", .duration = 5000});
    for (int n = 0; n < 4 * times; ++n) {
      const std::string number = std::to_string(n % 4);
      model.push_back({.operators = {"op" + number}, .kernel = "small" + number, .duration = 20});
    }
    return without_steps(trace_of(model));
  };
  const Explanation answer = explain_traces(with_small_calls(1), with_small_calls(3));
  EXPECT_THAT(answer.warnings, IsEmpty());
  EXPECT_GT(answer.after, answer.before);
}

TEST(HostProfiles, OperatorsRankBySelfTime) {
  const auto taking = [](double inner) {
    Trace trace;
    for (int start = 0; start < 50'000; start += 10'000) {
      trace.add("user_annotation", formatted("ProfilerStep#{}", start), start, inner + 500);
      trace.add("cpu_op", "aten::linear", start + 100, inner + 200);
      trace.add("cpu_op", "aten::addmm", start + 200, inner);
    }
    return trace;
  };
  const Explanation answer = explain_traces(taking(1000), taking(3000));
  EXPECT_EQ(answer.kind, "cpu");
  EXPECT_EQ(cause_lines(answer), Strings{"aten::addmm: function, slower"});
  std::string flame;
  for (const Bar& frame : answer.flame)
    flame += formatted("{} at depth {}: {:.0f} us\n", frame.name, frame.depth, frame.after * 1e6);
  EXPECT_EQ(flame,
            "all at depth 0: 3500 us\n"
            "aten::linear at depth 1: 3200 us\n"
            "aten::addmm at depth 2: 3000 us\n");
}

TEST(HostProfiles, FoldedStacksThatCannotBeComparedPlainlySayWhy) {
  const auto stacks = [](int factor) {
    return formatted("main;a {}\nmain;b {}\nmain;c {}\n", 500 * factor, 300 * factor, 200 * factor);
  };
  const Explanation doubled = explain_texts(stacks(1), stacks(2));
  EXPECT_TRUE(doubled.summary.starts_with("No one function")) << doubled.summary;
  EXPECT_THAT(doubled.warnings.at(0), HasSubstr("2.00 times as long"));

  EXPECT_THAT(refusal_of_texts(stacks(290), stacks(310)), HasSubstr("large enough to be nanoseconds"));

  const Explanation of_logs = explain_texts("epoch 1 loss 3\n", "epoch 1 loss 300\n");
  ASSERT_FALSE(of_logs.notes.empty());
  EXPECT_THAT(of_logs.notes.back(), HasSubstr("no profile at all"));
}

TEST(ProfileFiles, AFileThatAnotherToolHasRewrittenReadsTheSame) {
  const Explanation with_floats = explain_texts(trace_text(model_trace()), trace_text(model_trace(), ".0"));
  EXPECT_THAT(cause_lines(with_floats), IsEmpty());
  EXPECT_EQ(explain_texts("a;b 100\na;c 200\n", "a;b 100\ra;c 200\r").after, 3.0);
}

TEST(ProfileFiles, ATraceThatIsNotValidJsonLosesNoEvent) {
  const Strings flaws = {
      R"x("name": "f("a", "b")")x",
      R"("name": "{"a": "b", "c": "d"}")",
      R"("name": "C:\dir\")",
      "\"name\": \"tab\t, \xff\x01\"",
      R"("name": "x", "args": {"Process Group Description": , "Input": N/A, "Call stack": "say "hi"; go"})",
      R"("name": "x", "args": {"hint": "{\"a\": {\"b\": \"c\"}, \"d\": [\"e\"]}", "list": ["\"]", ""]})",
  };
  const std::string sound_name = R"("name": "aten::mul")";
  const std::string before = trace_text(model_trace());
  // With a byte order mark and Windows line ends.
  const std::string after =
      "\xef\xbb\xbf" + replace_all(trace_text(lengthened(model_trace(), "sgemm", 2)), "\n", "\r\n");
  ASSERT_THAT(after, HasSubstr(sound_name));
  for (const std::string& flaw : flaws) {
    SCOPED_TRACE(flaw);
    const Explanation answer = explain_texts(before, replace_all(after, sound_name, flaw));
    EXPECT_THAT(answer.notes, IsEmpty());
    EXPECT_EQ(cause_lines(answer), Strings{"ampere_sgemm_128x64_nn: kernel, slower"});
    EXPECT_EQ(answer.after_profiles.at(0).kernels.calls, 35);
  }
}

}  // namespace sweepd::profile_tests
