#include "sweeps/spec/compile_caches.hpp"

namespace sweepd {

Variables compile_caches(const Path& folder) {
  return {{"TRITON_CACHE_DIR", folder / "triton"},
          {"TORCHINDUCTOR_CACHE_DIR", folder / "inductor"},
          {"CUDA_CACHE_PATH", folder / "cuda"},
          {"TORCH_EXTENSIONS_DIR", folder / "torch-extensions"},
          {"NUMBA_CACHE_DIR", folder / "numba"},
          {"VLLM_CACHE_ROOT", folder / "vllm"},
          {"VLLM_XLA_CACHE_PATH", folder / "vllm-xla"},
          {"SGLANG_CACHE_DIR", folder / "sglang"},
          {"SGLANG_DG_CACHE_DIR", folder / "deep-gemm"},
          {"DG_JIT_CACHE_DIR", folder / "deep-gemm"},
          {"FLASHINFER_WORKSPACE_BASE", folder / "flashinfer"},
          {"JAX_COMPILATION_CACHE_DIR", folder / "jax"},
          {"CUPY_CACHE_DIR", folder / "cupy"},
          {"TILELANG_CACHE_DIR", folder / "tilelang"},
          {"CUTE_DSL_CACHE_DIR", folder / "cute"},
          {"HELION_CACHE_DIR", folder / "helion"}};
}

}  // namespace sweepd
