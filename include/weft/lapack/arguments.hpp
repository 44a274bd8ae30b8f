// The enums that weft::lapack takes, which are those of weft::blas.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/blas/arguments.hpp>

namespace weft::lapack {

using blas::layout;
using blas::op;
using blas::side;
using blas::uplo;

}  // namespace weft::lapack

#include <weft/detail/core/restore_macros.hpp>
