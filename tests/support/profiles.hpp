#pragma once

#include <cmath>

#include "base/format.hpp"
#include "base/text.hpp"

// PyTorch traces of a made-up model, and faults to plant in them. All times are microseconds.
// traces.py builds the same traces for the end-to-end tests.
namespace sweepd::profile_tests {

struct Span {
  std::string category;
  std::string name;
  double start = 0;
  double duration = 0;
  int correlation = 0;  ///< Links a kernel to its launch; 0 for other spans.
  int thread = 1;

  [[nodiscard]] double finish() const { return start + duration; }
  [[nodiscard]] bool is_kernel() const { return category == "kernel"; }
};

struct Trace {
  std::string card;  ///< If empty, the file lists no devices.
  std::vector<Span> spans;

  void add(const std::string& category, const std::string& name, double start, double duration,
           int correlation = 0, int thread = 1) {
    spans.push_back({category, name, start, duration, correlation, thread});
  }
};

struct Layer {
  Strings operators;  ///< From the outermost in.
  std::string kernel;
  double duration = 0;
};
using Model = std::vector<Layer>;

/// Each kernel starts 60 us after its operator does, and the host then waits for it.
inline Trace trace_of(const Model& model, int steps = 5) {
  constexpr int kStream = 7;
  Trace trace{.card = "NVIDIA H100"};
  double time = 1.7e15;
  int launch = 10;
  for (int step = 0; step < steps; ++step) {
    const double start = time;
    for (const Layer& layer : model) {
      int depth = 0;
      for (const std::string& name : layer.operators) {
        trace.add("cpu_op", name, time + depth, 50 - 2 * depth);
        ++depth;
      }
      trace.add("cuda_runtime", "cudaLaunchKernel", time + 20, 10, launch);
      trace.add("kernel", layer.kernel, time + 60, layer.duration, launch, kStream);
      trace.add("cuda_runtime", "cudaStreamSynchronize", time + 55, layer.duration + 5);
      time += 60 + layer.duration;
      ++launch;
    }
    const std::string marker = formatted("ProfilerStep#{}", step);
    trace.add("user_annotation", marker, start, time - start);
    trace.add("gpu_user_annotation", marker, start, time - start, 0, kStream);
  }
  return trace;
}

inline std::string elementwise_kernel(const std::string& functor) {
  return formatted(
      "void at::native::vectorized_elementwise_kernel<4, at::native::{}<float>, Array<char*, 3> >(int)",
      functor);
}

/// A model of seven kernels, whose step takes 3.97 ms.
inline Trace model_trace(int steps = 5) {
  const Model model = {
      {{"aten::linear", "aten::addmm"}, "ampere_sgemm_128x64_nn", 900},
      {{"aten::add"}, elementwise_kernel("CUDAFunctor_add"), 200},
      {{"aten::mul"}, elementwise_kernel("MulFunctor"), 150},
      {{"aten::scaled_dot_product_attention", "aten::_flash_attention_forward"},
       "void flash::flash_fwd<64>(P)",
       1500},
      {{"triton_poi_fused_add_cos_0"}, "triton_poi_fused_add_cos_0", 300},
      {{"triton_poi_fused_add_cos_1"}, "triton_poi_fused_add_cos_1", 100},
      {{"c10d::allreduce_"}, "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*)", 400},
  };
  return trace_of(model, steps);
}

/// The trace as a file has it, with one member on each line. `decimals` follows every number but a time with
/// a fraction, so ".0" writes 7 as 7.0.
inline std::string trace_text(const Trace& trace, const std::string& decimals = "") {
  const auto member_text = [&](const std::string& key, double value) {
    return formatted(R"("{}": {:.17g}{})", key, value, value == std::floor(value) ? decimals : "");
  };
  const auto object_text = [](const Strings& members) { return "{\n " + join(members, ",\n ") + "\n}"; };
  Strings events;
  for (const Span& span : trace.spans) {
    Strings arguments;
    if (span.is_kernel()) arguments = {member_text("device", 0), member_text("stream", span.thread)};
    if (span.correlation != 0) arguments.push_back(member_text("correlation", span.correlation));
    events.push_back(
        object_text({R"("ph": "X")", formatted(R"("cat": "{}")", span.category),
                     formatted(R"("name": "{}")", span.name), member_text("pid", span.is_kernel() ? 0 : 77),
                     member_text("tid", span.thread), member_text("ts", span.start),
                     member_text("dur", span.duration), R"("args": )" + object_text(arguments)}));
  }
  Strings members;
  if (!trace.card.empty()) {
    const std::string card = object_text({member_text("id", 0), formatted(R"("name": "{}")", trace.card)});
    members = {member_text("schemaVersion", 1), formatted(R"("deviceProperties": [{}])", card)};
  }
  members.push_back(formatted(R"("traceEvents": [{}])", join(events, ",\n")));
  return object_text(members);
}

/// The host's span of each step.
inline std::vector<Span> step_spans(const Trace& trace) {
  std::vector<Span> steps = trace.spans;
  std::erase_if(steps, [](const Span& span) { return span.category != "user_annotation"; });
  return steps;
}

/// The kernels with `part` in their name.
inline std::vector<Span> kernels_named(const Trace& trace, const std::string& part) {
  std::vector<Span> kernels = trace.spans;
  std::erase_if(kernels, [&](const Span& span) { return !span.is_kernel() || !contains(span.name, part); });
  return kernels;
}

struct Pause {
  double time = 0;
  double length = 0;
};

/// All that follows a pause moves, and the host spans around it grow.
inline void insert_pauses(Trace& trace, const std::vector<Pause>& pauses) {
  const auto delayed = [&](double time) {
    double delay = 0;
    for (const Pause& pause : pauses) {
      if (pause.time <= time) delay += pause.length;
    }
    return time + delay;
  };
  for (Span& span : trace.spans) {
    const double start = delayed(span.start);
    if (!span.is_kernel()) span.duration = delayed(span.finish()) - start;
    span.start = start;
  }
}

/// After each kernel with `part` in its name, inserts a pause of `factor` times that kernel's duration.
inline void pause_after_kernels(Trace& trace, const std::string& part, double factor) {
  std::vector<Pause> pauses;
  for (const Span& kernel : kernels_named(trace, part))
    pauses.push_back({kernel.finish(), kernel.duration * factor});
  insert_pauses(trace, pauses);
}

/// Each kernel with `part` in its name takes `factor` times as long.
inline Trace lengthened(Trace trace, const std::string& part, double factor) {
  pause_after_kernels(trace, part, factor - 1);
  for (Span& span : trace.spans) {
    if (span.is_kernel() && contains(span.name, part)) span.duration *= factor;
  }
  return trace;
}

/// Each kernel with `part` in its name runs twice in a row.
inline Trace called_twice(Trace trace, const std::string& part) {
  pause_after_kernels(trace, part, 1);
  for (Span twin : kernels_named(trace, part)) {
    twin.start = twin.finish();
    trace.spans.push_back(twin);
  }
  return trace;
}

inline Trace renamed(Trace trace, const std::string& from, const std::string& to) {
  for (Span& span : trace.spans) span.name = replace_all(span.name, from, to);
  return trace;
}

/// At the start of each step, the host spends `length` in the operator my::load_batch.
inline Trace stalled(Trace trace, double length) {
  std::vector<Pause> pauses;
  for (const Span& step : step_spans(trace)) pauses.push_back({step.start + 0.5, length});
  insert_pauses(trace, pauses);
  for (const Span& step : step_spans(trace)) trace.add("cpu_op", "my::load_batch", step.start + 0.5, length);
  return trace;
}

inline Trace without_steps(Trace trace) {
  std::erase_if(trace.spans, [](const Span& span) { return contains(span.name, "ProfilerStep#"); });
  return trace;
}

}  // namespace sweepd::profile_tests
