"""A GPU benchmark that needs only the driver, which compiles its kernel from PTX.

spin.py TURNS times the kernel, and writes a result. spin.py hold keeps a context open until its input ends.
Either first prints the UUID of the card that it has.
"""

import ctypes
import json
import os
import statistics
import sys
import time
import uuid

# Each turn needs the one before. The store never happens, but the compiler cannot know that.
KERNEL = b"""
.version 6.3
.target sm_52
.address_size 64
.visible .entry spin(.param .u64 turns) {
  .reg .u64 %left;
  .reg .f32 %value;
  .reg .pred %more, %never;
  ld.param.u64 %left, [turns];
  mov.f32 %value, 0f3F800000;
again:
  fma.rn.f32 %value, %value, 0f3F000000, 0f3F800000;
  sub.u64 %left, %left, 1;
  setp.ne.u64 %more, %left, 0;
  @%more bra again;
  setp.lt.f32 %never, %value, 0f00000000;
  @%never st.global.f32 [%left], %value;
  ret;
}
"""


def call(name, *arguments):
    status = getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments)
    if status:
        sys.exit(f"{name} failed with CUDA error {status}")


def open_card():
    device, context, name = ctypes.c_int(), ctypes.c_void_p(), ctypes.create_string_buffer(16)
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDeviceGetUuid", name, device)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    call("cuCtxSetCurrent", context)
    print(f"GPU-{uuid.UUID(bytes=name.raw)}", flush=True)


def time_kernel(turns):
    module, kernel, count = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64(turns)
    call("cuModuleLoadData", ctypes.byref(module), KERNEL)
    call("cuModuleGetFunction", ctypes.byref(kernel), module, b"spin")
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(count))
    times = []
    for _ in range(15):
        start = time.perf_counter()
        call("cuLaunchKernel", kernel, 1, 1, 1, 32, 1, 1, 0, None, arguments, None)
        call("cuCtxSynchronize")
        times.append(time.perf_counter() - start)
    return statistics.median(times[5:])


if __name__ == "__main__":
    open_card()
    if sys.argv[1] == "hold":
        sys.stdin.read()
    else:
        with open(os.environ["SWEEP_OUTPUT"] + "/spin.json", "w") as file:
            json.dump({"benchmark": "spin", "value": time_kernel(int(sys.argv[1])), "unit": "s"}, file)
