// Level 3 of the Fortran BLAS in one precision, under the same terms as level 2, which comes first.
#pragma once

#include "fortran_call.hpp"

namespace weft_netlib {

inline int square_side(const char* where, int m, int n) { return side_of(where) == blas::side::left ? m : n; }
inline int stored_cols(const char* operation, int rows, int cols) {
  return op_of(operation) == blas::op::none ? cols : rows;
}

// The real routines have only the symmetric form of each of these.
#define WEFT_SYMMETRIC_PRODUCT(name)                                                                                   \
  void WEFT_ROUTINE(name)(const char* where, const char* half, const int* m, const int* n, const T* alpha, const T* a, \
                          const int* lda, const T* b, const int* ldb, const T* beta, T* c, const int* ldc) {           \
    fortran_call(__func__, "where half m n alpha a lda b ldb beta c ldc ", [&](staging& copy) {                        \
      blas::name(policy, order, side_of(where), uplo_of(half), *m, *n, *alpha,                                         \
                 copy.matrix(a, square_side(where, *m, *n), *lda), *lda, copy.matrix(b, *n, *ldb), *ldb, *beta,        \
                 copy.matrix(c, *n, *ldc), *ldc);                                                                      \
    });                                                                                                                \
  }

#define WEFT_RANK_K_UPDATE(name, Scalar)                                                                        \
  void WEFT_ROUTINE(name)(const char* half, const char* op_a, const int* n, const int* k, const Scalar* alpha,  \
                          const T* a, const int* lda, const Scalar* beta, T* c, const int* ldc) {               \
    fortran_call(__func__, "half op_a n k alpha a lda beta c ldc ", [&](staging& copy) {                        \
      blas::name(policy, order, uplo_of(half), op_of(op_a), *n, *k, *alpha,                                     \
                 copy.matrix(a, stored_cols(op_a, *n, *k), *lda), *lda, *beta, copy.matrix(c, *n, *ldc), *ldc); \
    });                                                                                                         \
  }

#define WEFT_RANK_2K_UPDATE(name, Scalar)                                                                             \
  void WEFT_ROUTINE(name)(const char* half, const char* op_a, const int* n, const int* k, const T* alpha, const T* a, \
                          const int* lda, const T* b, const int* ldb, const Scalar* beta, T* c, const int* ldc) {     \
    fortran_call(__func__, "half op_a n k alpha a lda b ldb beta c ldc ", [&](staging& copy) {                        \
      const int cols = stored_cols(op_a, *n, *k);                                                                     \
      blas::name(policy, order, uplo_of(half), op_of(op_a), *n, *k, *alpha, copy.matrix(a, cols, *lda), *lda,         \
                 copy.matrix(b, cols, *ldb), *ldb, *beta, copy.matrix(c, *n, *ldc), *ldc);                            \
    });                                                                                                               \
  }

#define WEFT_TRIANGULAR(name)                                                                                        \
  void WEFT_ROUTINE(name)(const char* where, const char* half, const char* op_a, const char* diagonal, const int* m, \
                          const int* n, const T* alpha, const T* a, const int* lda, T* b, const int* ldb) {          \
    fortran_call(__func__, "where half op_a diagonal m n alpha a lda b ldb ", [&](staging& copy) {                   \
      blas::name(policy, order, side_of(where), uplo_of(half), op_of(op_a), diag_of(diagonal), *m, *n, *alpha,       \
                 copy.matrix(a, square_side(where, *m, *n), *lda), *lda, copy.matrix(b, *n, *ldb), *ldb);            \
    });                                                                                                              \
  }

extern "C" {

void WEFT_ROUTINE(gemm)(const char* op_a, const char* op_b, const int* m, const int* n, const int* k, const T* alpha,
                        const T* a, const int* lda, const T* b, const int* ldb, const T* beta, T* c, const int* ldc) {
  fortran_call(__func__, "op_a op_b m n k alpha a lda b ldb beta c ldc ", [&](staging& copy) {
    blas::gemm(policy, order, op_of(op_a), op_of(op_b), *m, *n, *k, *alpha,
               copy.matrix(a, stored_cols(op_a, *m, *k), *lda), *lda, copy.matrix(b, stored_cols(op_b, *k, *n), *ldb),
               *ldb, *beta, copy.matrix(c, *n, *ldc), *ldc);
  });
}

WEFT_SYMMETRIC_PRODUCT(symm)
WEFT_RANK_K_UPDATE(syrk, T)
WEFT_RANK_2K_UPDATE(syr2k, T)
WEFT_TRIANGULAR(trmm)
WEFT_TRIANGULAR(trsm)

#ifdef WEFT_SCAL_BY_REAL
WEFT_SYMMETRIC_PRODUCT(hemm)
WEFT_RANK_K_UPDATE(herk, R)
WEFT_RANK_2K_UPDATE(her2k, R)
#endif

}  // extern "C"
}  // namespace weft_netlib
