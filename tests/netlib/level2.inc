// Level 2 of the Fortran BLAS in one precision, under the same terms as level 1.
#pragma once

#include "fortran_call.hpp"

namespace weft_netlib {

namespace blas = weft::blas;
using R = decltype(std::abs(T()));
constexpr auto order = weft::layout::col_major;

// On real numbers, weft's Hermitian calls would do for the symmetric ones. Each is tested under its own name.
#ifdef WEFT_SCAL_BY_REAL
#define WEFT_BY_TYPE(real, complex) complex
#else
#define WEFT_BY_TYPE(real, complex) real
#endif
#define WEFT_EXPANDED_ROUTINE(name) WEFT_ROUTINE(name)
#define WEFT_ROUTINE_BY_TYPE(real, complex) WEFT_EXPANDED_ROUTINE(WEFT_BY_TYPE(real, complex))

extern "C" {

void WEFT_ROUTINE(gemv)(const char* op_a, const int* m, const int* n, const T* alpha, const T* a, const int* lda,
                        const T* x, const int* incx, const T* beta, T* y, const int* incy) {
  fortran_call(__func__, "op_a m n alpha a lda x incx beta y incy ", [&](staging& copy) {
    blas::gemv(policy, order, op_of(op_a), *m, *n, *alpha, copy.matrix(a, *n, *lda), *lda,
               copy.vector(x, op_of(op_a) == blas::op::none ? *n : *m, *incx), *incx, *beta,
               copy.vector(y, op_of(op_a) == blas::op::none ? *m : *n, *incy), *incy);
  });
}

void WEFT_ROUTINE(gbmv)(const char* op_a, const int* m, const int* n, const int* kl, const int* ku, const T* alpha,
                        const T* a, const int* lda, const T* x, const int* incx, const T* beta, T* y, const int* incy) {
  fortran_call(__func__, "op_a m n kl ku alpha a lda x incx beta y incy ", [&](staging& copy) {
    blas::gbmv(policy, order, op_of(op_a), *m, *n, *kl, *ku, *alpha, copy.matrix(a, *n, *lda), *lda,
               copy.vector(x, op_of(op_a) == blas::op::none ? *n : *m, *incx), *incx, *beta,
               copy.vector(y, op_of(op_a) == blas::op::none ? *m : *n, *incy), *incy);
  });
}

void WEFT_ROUTINE_BY_TYPE(symv, hemv)(const char* half, const int* n, const T* alpha, const T* a, const int* lda,
                                      const T* x, const int* incx, const T* beta, T* y, const int* incy) {
  fortran_call(__func__, "half n alpha a lda x incx beta y incy ", [&](staging& copy) {
    blas::WEFT_BY_TYPE(symv, hemv)(policy, order, uplo_of(half), *n, *alpha, copy.matrix(a, *n, *lda), *lda,
                                   copy.vector(x, *n, *incx), *incx, *beta, copy.vector(y, *n, *incy), *incy);
  });
}

void WEFT_ROUTINE_BY_TYPE(sbmv, hbmv)(const char* half, const int* n, const int* k, const T* alpha, const T* a,
                                      const int* lda, const T* x, const int* incx, const T* beta, T* y,
                                      const int* incy) {
  fortran_call(__func__, "half n k alpha a lda x incx beta y incy ", [&](staging& copy) {
    blas::WEFT_BY_TYPE(sbmv, hbmv)(policy, order, uplo_of(half), *n, *k, *alpha, copy.matrix(a, *n, *lda), *lda,
                                   copy.vector(x, *n, *incx), *incx, *beta, copy.vector(y, *n, *incy), *incy);
  });
}

void WEFT_ROUTINE_BY_TYPE(spmv, hpmv)(const char* half, const int* n, const T* alpha, const T* ap, const T* x,
                                      const int* incx, const T* beta, T* y, const int* incy) {
  fortran_call(__func__, "half n alpha ap x incx beta y incy ", [&](staging& copy) {
    blas::WEFT_BY_TYPE(spmv, hpmv)(policy, order, uplo_of(half), *n, *alpha, copy.packed(ap, *n),
                                   copy.vector(x, *n, *incx), *incx, *beta, copy.vector(y, *n, *incy), *incy);
  });
}

void WEFT_ROUTINE(trmv)(const char* half, const char* op_a, const char* diagonal, const int* n, const T* a,
                        const int* lda, T* x, const int* incx) {
  fortran_call(__func__, "half op_a diagonal n a lda x incx ", [&](staging& copy) {
    blas::trmv(policy, order, uplo_of(half), op_of(op_a), diag_of(diagonal), *n, copy.matrix(a, *n, *lda), *lda,
               copy.vector(x, *n, *incx), *incx);
  });
}

void WEFT_ROUTINE(tbmv)(const char* half, const char* op_a, const char* diagonal, const int* n, const int* k,
                        const T* a, const int* lda, T* x, const int* incx) {
  fortran_call(__func__, "half op_a diagonal n k a lda x incx ", [&](staging& copy) {
    blas::tbmv(policy, order, uplo_of(half), op_of(op_a), diag_of(diagonal), *n, *k, copy.matrix(a, *n, *lda), *lda,
               copy.vector(x, *n, *incx), *incx);
  });
}

void WEFT_ROUTINE(tpmv)(const char* half, const char* op_a, const char* diagonal, const int* n, const T* ap, T* x,
                        const int* incx) {
  fortran_call(__func__, "half op_a diagonal n ap x incx ", [&](staging& copy) {
    blas::tpmv(policy, order, uplo_of(half), op_of(op_a), diag_of(diagonal), *n, copy.packed(ap, *n),
               copy.vector(x, *n, *incx), *incx);
  });
}

void WEFT_ROUTINE(trsv)(const char* half, const char* op_a, const char* diagonal, const int* n, const T* a,
                        const int* lda, T* x, const int* incx) {
  fortran_call(__func__, "half op_a diagonal n a lda x incx ", [&](staging& copy) {
    blas::trsv(policy, order, uplo_of(half), op_of(op_a), diag_of(diagonal), *n, copy.matrix(a, *n, *lda), *lda,
               copy.vector(x, *n, *incx), *incx);
  });
}

void WEFT_ROUTINE(tbsv)(const char* half, const char* op_a, const char* diagonal, const int* n, const int* k,
                        const T* a, const int* lda, T* x, const int* incx) {
  fortran_call(__func__, "half op_a diagonal n k a lda x incx ", [&](staging& copy) {
    blas::tbsv(policy, order, uplo_of(half), op_of(op_a), diag_of(diagonal), *n, *k, copy.matrix(a, *n, *lda), *lda,
               copy.vector(x, *n, *incx), *incx);
  });
}

void WEFT_ROUTINE(tpsv)(const char* half, const char* op_a, const char* diagonal, const int* n, const T* ap, T* x,
                        const int* incx) {
  fortran_call(__func__, "half op_a diagonal n ap x incx ", [&](staging& copy) {
    blas::tpsv(policy, order, uplo_of(half), op_of(op_a), diag_of(diagonal), *n, copy.packed(ap, *n),
               copy.vector(x, *n, *incx), *incx);
  });
}

void WEFT_ROUTINE_BY_TYPE(ger, geru)(const int* m, const int* n, const T* alpha, const T* x, const int* incx,
                                     const T* y, const int* incy, T* a, const int* lda) {
  fortran_call(__func__, "m n alpha x incx y incy a lda ", [&](staging& copy) {
    blas::WEFT_BY_TYPE(ger, geru)(policy, order, *m, *n, *alpha, copy.vector(x, *m, *incx), *incx,
                                  copy.vector(y, *n, *incy), *incy, copy.matrix(a, *n, *lda), *lda);
  });
}

#ifdef WEFT_SCAL_BY_REAL
void WEFT_ROUTINE(gerc)(const int* m, const int* n, const T* alpha, const T* x, const int* incx, const T* y,
                        const int* incy, T* a, const int* lda) {
  fortran_call(__func__, "m n alpha x incx y incy a lda ", [&](staging& copy) {
    blas::gerc(policy, order, *m, *n, *alpha, copy.vector(x, *m, *incx), *incx, copy.vector(y, *n, *incy), *incy,
               copy.matrix(a, *n, *lda), *lda);
  });
}
#endif

void WEFT_ROUTINE_BY_TYPE(syr, her)(const char* half, const int* n, const R* alpha, const T* x, const int* incx, T* a,
                                    const int* lda) {
  fortran_call(__func__, "half n alpha x incx a lda ", [&](staging& copy) {
    blas::WEFT_BY_TYPE(syr, her)(policy, order, uplo_of(half), *n, *alpha, copy.vector(x, *n, *incx), *incx,
                                 copy.matrix(a, *n, *lda), *lda);
  });
}

void WEFT_ROUTINE_BY_TYPE(spr, hpr)(const char* half, const int* n, const R* alpha, const T* x, const int* incx,
                                    T* ap) {
  fortran_call(__func__, "half n alpha x incx ap ", [&](staging& copy) {
    blas::WEFT_BY_TYPE(spr, hpr)(policy, order, uplo_of(half), *n, *alpha, copy.vector(x, *n, *incx), *incx,
                                 copy.packed(ap, *n));
  });
}

void WEFT_ROUTINE_BY_TYPE(syr2, her2)(const char* half, const int* n, const T* alpha, const T* x, const int* incx,
                                      const T* y, const int* incy, T* a, const int* lda) {
  fortran_call(__func__, "half n alpha x incx y incy a lda ", [&](staging& copy) {
    blas::WEFT_BY_TYPE(syr2, her2)(policy, order, uplo_of(half), *n, *alpha, copy.vector(x, *n, *incx), *incx,
                                   copy.vector(y, *n, *incy), *incy, copy.matrix(a, *n, *lda), *lda);
  });
}

void WEFT_ROUTINE_BY_TYPE(spr2, hpr2)(const char* half, const int* n, const T* alpha, const T* x, const int* incx,
                                      const T* y, const int* incy, T* ap) {
  fortran_call(__func__, "half n alpha x incx y incy ap ", [&](staging& copy) {
    blas::WEFT_BY_TYPE(spr2, hpr2)(policy, order, uplo_of(half), *n, *alpha, copy.vector(x, *n, *incx), *incx,
                                   copy.vector(y, *n, *incy), *incy, copy.packed(ap, *n));
  });
}

}  // extern "C"
}  // namespace weft_netlib
