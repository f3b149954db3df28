#include "results/profiles/profile_names.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";

std::string_view before_first(std::string_view text, std::string_view mark) {
  return text.substr(0, text.find(mark));
}

std::string_view after_last(std::string_view text, std::string_view mark) {
  const auto found = text.rfind(mark);
  return found == kNowhere ? text : text.substr(found + mark.size());
}

/// Without a last `mark` that only `characters` follow, the first of them a digit.
std::string_view without_suffix(std::string_view text, std::string_view mark,
                                std::string_view characters = kDigits) {
  const auto suffix = after_last(text, mark);
  if (suffix.size() == text.size() || suffix.empty() || !is_digit(suffix[0])) return text;
  return suffix.find_first_not_of(characters) == kNowhere
             ? text.substr(0, text.size() - suffix.size() - mark.size())
             : text;
}

/// Each side has its own environment and checkout, so only the part within a package can be compared.
std::string_view package_relative(std::string_view file) {
  if (contains(file, "-packages/")) return after_last(file, "-packages/");
  if (const auto library = after_last(file, "/lib/python"); library.size() < file.size()) {
    return library.substr(library.find('/') + 1);
  }
  return file.starts_with('/') || file.starts_with('.') ? after_last(file, "/") : file;
}

std::string function_in(std::string_view function, std::string_view file) {
  return std::string(function) + " (" + std::string(package_relative(file)) + ")";
}

std::string telling_argument(std::string_view name) {
  const auto is_part = [](char c) { return is_alphanumeric(c) || c == '_'; };
  const auto arguments = name.substr(std::min(name.find('<'), name.size()));
  for (const auto* at = arguments.begin(); at != arguments.end();) {
    const auto* const start = std::find_if(at, arguments.end(), is_part);
    at = std::find_if_not(start, arguments.end(), is_part);
    const std::string_view word(start, at);
    const bool is_wrapper = word.starts_with("gpu_kernel") || word.ends_with("naryFunctor");
    if (!is_wrapper &&
        contains_any(word, {"Functor", "_kernel", "Kernel", "cutlass_", "Ops", "Gemm", "Flash"})) {
      return std::string(word);
    }
  }
  return {};
}

}  // namespace

std::string kernel_key(std::string_view name) {
  if (!name.starts_with("triton_") && !name.starts_with("cpp_fused")) return std::string(name);
  // Triton 2 added its arguments' attributes, as in `_0d1d2de`.
  const auto plain = without_suffix(name, "_", "0123456789cde");
  const bool had_attributes = name.substr(plain.size()).find_first_of("cde") != kNowhere;
  return std::string(had_attributes ? without_suffix(plain, "_") : plain);
}

std::string host_key(std::string_view name) {
  for (const auto* const counter : {", seq = ", ", op_id = ", ", sizes = ", ", input_op_ids = "}) {
    name = before_first(name, counter);
  }
  if (const auto object = before_first(name, " at 0x"); object.size() < name.size())
    return std::string(object) + ">";
  if (const auto place = before_first(name, "): "); place.size() < name.size()) {
    const auto file = without_suffix(place, "(");
    if (file.size() < place.size()) return function_in(name.substr(place.size() + 3), file);
  }
  if (name.starts_with("## Call CompiledFxGraph")) return "CompiledFxGraph";
  if (name.starts_with("Torch-Compiled Region")) return "Torch-Compiled Region";
  return kernel_key(without_suffix(name, "#"));
}

std::string frame_key(std::string_view frame) {
  frame = trim(frame);
  if (frame.starts_with("thread (") || frame.starts_with("0x") || frame == "[unknown]") return {};
  if (const auto open = frame.rfind(" ("); open != kNowhere && frame.ends_with(')')) {
    const auto place = frame.substr(open + 2, frame.size() - open - 3);
    return function_in(frame.substr(0, open), without_suffix(place, ":"));
  }
  frame = before_first(frame, "+0x");
  for (const auto* const clone : {".constprop.", ".isra.", ".part.", ".llvm.", ".cold", " [clone "}) {
    frame = before_first(frame, clone);
  }
  return std::string(without_suffix(frame, "-", "0123456789/"));
}

bool names_a_step(std::string_view range) {
  const auto word = lowercase(range.substr(0, range.find_last_not_of("0123456789 _#:-") + 1));
  return is_one_of(word, {"profilerstep", "step", "iteration", "iter"});
}

bool is_collective(std::string_view kernel) {
  const auto name = lowercase(without_arguments(kernel));
  return contains_any(name, {"nccl", "rccl", "cross_device_reduce"});
}

bool is_waiting_call(std::string_view call) { return contains_any(call, {"Synchronize", "Memcpy"}); }

bool is_python_frame(std::string_view key) { return key.ends_with(".py)") || key.ends_with(">)"); }

bool is_runtime_frame(std::string_view key) {
  return !is_python_frame(key) &&
         contains_any(key, {"(libc.", "(libc-", "(libm.", "(libm-", "(libpthread", "(libpython", "(python",
                            "(ld-", "(linux-vdso", "([vdso", "(libgcc", "(libstdc++"});
}

std::string without_arguments(std::string_view name) {
  std::string bare;
  int depth = 0;
  for (const char c : replace_all(name, "(anonymous namespace)::", "")) {
    if (c == '<' || c == '(') {
      ++depth;
    } else if (c == '>' || c == ')') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0) {
      bare += c;
    }
  }
  const auto words = trim(bare);
  return std::string(words.empty() ? name : words.substr(words.starts_with("void ") ? 5 : 0));
}

std::string readable_kernel(std::string_view name) {
  const auto bare = without_arguments(name);
  const std::string function(after_last(bare, "::"));
  const bool is_generic = contains(function, "elementwise_kernel") ||
                          is_one_of(function, {"Kernel", "Kernel2", "kernel", "device_kernel",
                                               "reduce_kernel", "multi_tensor_apply_kernel"});
  const auto argument = is_generic ? telling_argument(name) : "";
  return argument.empty() ? function : function + "<" + argument + ">";
}

}  // namespace sweepd
