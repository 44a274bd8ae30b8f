// Everything that needs no optional dependency, except grouping, joins, the hash map and images, which would slow every
// build.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/blas.hpp>
#include <weft/compact.hpp>
#include <weft/distributed.hpp>
#include <weft/execution.hpp>
#include <weft/grid.hpp>
#include <weft/histogram.hpp>
#include <weft/lapack.hpp>
#include <weft/linalg.hpp>
#include <weft/matrix.hpp>
#include <weft/random.hpp>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/search.hpp>
#include <weft/segments.hpp>
#include <weft/sets.hpp>
#include <weft/sort.hpp>
#include <weft/sparse.hpp>
#include <weft/streamed.hpp>
#include <weft/transform.hpp>
#include <weft/vector.hpp>
#include <weft/views.hpp>

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <weft/device.hpp>
#include <weft/graph.hpp>
#endif

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/collectives.cuh>
#endif

#include <weft/detail/core/restore_macros.hpp>
