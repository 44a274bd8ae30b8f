// Include this in any one file of a program, and a profiler shows each of weft's calls as an NVTX range.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <weft/detail/core/trace.hpp>

namespace weft::detail {

inline void begin_nvtx_range(const char* call) {
  char name[64];
  std::snprintf(name, sizeof(name), "weft::%s", call);
  nvtxRangePushA(name);
}

inline constexpr tracer nvtx_tracer{begin_nvtx_range, [] { nvtxRangePop(); }};
inline const tracer* const nvtx_is_installed = installed_tracer = &nvtx_tracer;

}  // namespace weft::detail

#include <weft/detail/core/restore_macros.hpp>
