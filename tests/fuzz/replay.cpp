// Gives a fuzz target each file on the command line, where there is no libFuzzer.

#include "base/files.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size);

int main(int argc, char** argv) {
  for (const std::string& file : sweepd::Strings(argv + 1, argv + argc)) {
    const std::string bytes = sweepd::read_file(file);
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  }
  return argc > 1 ? 0 : 1;
}
