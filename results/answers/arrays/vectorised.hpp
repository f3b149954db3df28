#pragma once

// For a loop that every value of an array passes through. A program must run on any x86-64, so GCC makes a
// second copy for the CPUs that have AVX2.
#if defined(__x86_64__) && !defined(__clang__)
#define SWEEPD_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define SWEEPD_VECTORISED
#endif
