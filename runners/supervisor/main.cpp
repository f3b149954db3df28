#include "runners/supervisor/supervisor_program.hpp"

int main(int argc, char** /*argv*/) { return sweepd::run_supervisor_program(argc); }
