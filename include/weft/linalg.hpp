// Linear algebra with the names and meanings of C++26's std::linalg.
//
// A matrix is one of weft's, or an mdspan of rank 2. A vector is a contiguous range, or an mdspan of rank 1. All
// operands of a call hold the same type.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/core/mistakes.hpp>
#include <weft/linalg/level1.hpp>
#include <weft/linalg/level2.hpp>
#include <weft/linalg/level3.hpp>
#include <weft/linalg/rank_k_updates.hpp>
#include <weft/linalg/rank_updates.hpp>
#include <weft/linalg/triangle_products.hpp>
#include <weft/linalg/views.hpp>
#include <weft/matrix.hpp>

namespace weft::linalg {
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, add, apply_givens_rotation, copy, dot, dotc, hermitian_matrix_product,
                     hermitian_matrix_rank_1_update, hermitian_matrix_rank_2_update, hermitian_matrix_rank_2k_update,
                     hermitian_matrix_rank_k_update, hermitian_matrix_vector_product, matrix_frob_norm, matrix_inf_norm,
                     matrix_one_norm, matrix_product, matrix_rank_1_update, matrix_rank_1_update_c,
                     matrix_vector_product)
WEFT_DETAIL_FOR_EACH(WEFT_DETAIL_EXPLAIN_MISTAKE, scale, swap_elements, symmetric_matrix_product,
                     symmetric_matrix_rank_1_update, symmetric_matrix_rank_2_update, symmetric_matrix_rank_2k_update,
                     symmetric_matrix_rank_k_update, symmetric_matrix_vector_product, triangular_matrix_left_product,
                     triangular_matrix_matrix_left_solve, triangular_matrix_matrix_right_solve,
                     triangular_matrix_product, triangular_matrix_right_product, triangular_matrix_vector_product,
                     triangular_matrix_vector_solve, vector_abs_sum, vector_idx_abs_max, vector_two_norm)
}  // namespace weft::linalg

#include <weft/detail/core/restore_macros.hpp>
