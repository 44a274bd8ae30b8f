// Execution policies, streams and events. <weft/omp.hpp> and <weft/tbb.hpp> add the two threaded policies.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/config.hpp>
#include <weft/execution/host_policy.hpp>

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <weft/execution/cuda_error.hpp>
#include <weft/execution/event.hpp>
#include <weft/execution/gpu_policy.hpp>
#include <weft/execution/stream.hpp>
#endif

#include <weft/detail/core/restore_macros.hpp>
