// Vectors and matrices that are sharded across ranks, and the algorithms on them. <weft/mpi.hpp>, <weft/nccl.hpp> and
// <weft/threads.hpp> add the communicators.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/distributed/histogram.hpp>
#include <weft/distributed/linalg.hpp>
#include <weft/distributed/make.hpp>
#include <weft/distributed/reduce.hpp>
#include <weft/distributed/sort.hpp>
#include <weft/distributed/top_k.hpp>
#include <weft/distributed/transform.hpp>

#include <weft/detail/core/restore_macros.hpp>
