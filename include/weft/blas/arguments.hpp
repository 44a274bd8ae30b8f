// The enums that weft::blas takes in place of CBLAS's.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/common/layout.hpp>

namespace weft::blas {

using weft::layout;

/// Whether a matrix is used as it is, transposed, or conjugated and transposed. For reals, `conj_trans` is `trans`.
enum class op : std::uint8_t { none, trans, conj_trans };

/// Which triangle of a matrix is stored. The other triangle is neither read nor written.
enum class uplo : std::uint8_t { upper, lower };

/// Whether a triangular matrix has a diagonal of ones. A `unit` diagonal is not read.
enum class diag : std::uint8_t { non_unit, unit };

/// Whether the symmetric, Hermitian or triangular matrix is the left or the right factor of a product.
enum class side : std::uint8_t { left, right };

}  // namespace weft::blas

#include <weft/detail/core/restore_macros.hpp>
