#pragma once

#include <string>
#include <string_view>

// A key is a name without what differs between two runs of the same code.
namespace sweepd {

/// Without Inductor's counter.
std::string kernel_key(std::string_view name);
/// Of an operator, a range or a Python function: without counters, lines and addresses.
std::string host_key(std::string_view name);
/// Of a frame of a folded stack. Empty for one that names no function.
std::string frame_key(std::string_view frame);

bool names_a_step(std::string_view range);
bool is_collective(std::string_view kernel);
/// A call in which the host waits for the GPU.
bool is_waiting_call(std::string_view call);
bool is_python_frame(std::string_view key);
/// In the C library or the interpreter, where it says less than the Python function that called it.
bool is_runtime_frame(std::string_view key);

/// Without its return type, template arguments and parameters.
std::string without_arguments(std::string_view name);
/// Also without namespaces. A generic launcher keeps the argument that says what it does.
std::string readable_kernel(std::string_view name);

}  // namespace sweepd
