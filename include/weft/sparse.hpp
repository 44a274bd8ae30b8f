// Sparse matrices in compressed rows, and their products with the dense vectors and matrices of weft::linalg.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/linalg.hpp>
#include <weft/sparse/csr_matrix.hpp>
#include <weft/sparse/csr_view.hpp>
#include <weft/sparse/products.hpp>

#include <weft/detail/core/restore_macros.hpp>
