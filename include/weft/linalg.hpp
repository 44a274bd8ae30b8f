// Linear algebra with the names and meanings of C++26's std::linalg.
//
// A matrix is one of weft's, or an mdspan of rank 2. A vector is a contiguous range, or an mdspan of rank 1. All
// operands of a call hold the same type.
#pragma once

#include <weft/linalg/level1.hpp>
#include <weft/linalg/level2.hpp>
#include <weft/linalg/level3.hpp>
#include <weft/linalg/rank_k_updates.hpp>
#include <weft/linalg/rank_updates.hpp>
#include <weft/linalg/triangle_products.hpp>
#include <weft/linalg/views.hpp>
#include <weft/matrix.hpp>
