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

/// Rust ends a function's name in a hash, and cargo a program's.
std::string_view without_hash(std::string_view name) {
  constexpr std::size_t kShortest = 8;
  for (const std::string_view mark : {"::h", "-"}) {
    const auto hash = after_last(name, mark);
    if (hash.size() < name.size() && hash.size() >= kShortest &&
        hash.find_first_not_of("0123456789abcdef") == kNowhere)
      return name.substr(0, name.size() - hash.size() - mark.size());
  }
  return name;
}

/// Cython writes each module and class after its length, and then the function after its place in the file.
std::string without_cython_counter(std::string_view name) {
  const auto kind = name.find('_', std::string_view("__pyx_").size());
  if (!name.starts_with("__pyx_") || kind == kNowhere) return std::string(name);
  std::string plain(name.substr(0, kind + 1));
  for (name.remove_prefix(plain.size()); true;) {
    const auto digits = std::min(name.find_first_not_of(kDigits), name.size());
    const auto length = static_cast<std::size_t>(parse_integer(name.substr(0, digits)).value_or(0));
    name.remove_prefix(digits);
    if (length == 0 || length >= name.size() || name[length] != '_') return plain.append(name);
    plain.append(name.substr(0, length + 1));
    name.remove_prefix(length + 1);
  }
}

std::string function_key(std::string_view name) {
  name = before_first(name, "+0x");
  for (const auto* const clone :
       {".constprop.", ".isra.", ".part.", ".llvm.", ".lto_priv.", ".cold", " [clone "}) {
    name = before_first(name, clone);
  }
  return without_cython_counter(without_hash(name));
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
  // As Python names its functions for perf.
  if (const auto file = frame.find(':', 4); frame.starts_with("py::") && file != kNowhere)
    return function_in(frame.substr(4, file - 4), frame.substr(file + 1));
  if (const auto open = frame.rfind(" ("); open != kNowhere && frame.ends_with(')')) {
    const auto place = frame.substr(open + 2, frame.size() - open - 3);
    return function_in(function_key(frame.substr(0, open)), without_hash(without_suffix(place, ":")));
  }
  return std::string(without_suffix(function_key(frame), "-", "0123456789/"));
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
