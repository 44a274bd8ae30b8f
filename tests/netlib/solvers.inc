// The routines of LAPACK that weft::lapack has, in one precision, under the same terms as level 3, which comes first.
#pragma once

#include <weft/lapack.hpp>

#include "fortran_call.hpp"

namespace weft_netlib {

namespace lapack = weft::lapack;

// Runs `body(staging)`, and returns the `info` that it does, or that of the argument that weft refused.
template <class Body>
int info_of(const char* routine, std::string_view parameters, const Body& body) {
  int info = 0;
  const int refused = fortran_call(routine, parameters, [&](staging& copy) { info = static_cast<int>(body(copy)); });
  return refused != 0 ? refused : info;
}

// weft takes no workspace. So this answers a query, and refuses a short one after the other arguments, as LAPACK does.
template <class Body>
int info_with_workspace(const char* routine, std::string_view parameters, T* work, int given, int needed,
                        const Body& body) {
  needed = std::max(needed, 1);
  int info = given == -1 ? 0 : info_of(routine, parameters, body);
  if (info >= 0 && given != -1 && given < needed)
    info = refuse(routine, static_cast<int>(std::ranges::count(parameters, ' ')));
  if (info >= 0) *work = static_cast<R>(needed);
  return info;
}

// These routines have a letter for only one kind of transpose.
inline lapack::op adjoint_op_of(const char* letter) { return option<lapack::op>(letter, WEFT_BY_TYPE("NT", "NTC")); }

extern "C" {

void WEFT_ROUTINE(getrf)(const int* m, const int* n, T* a, const int* lda, int* pivots, int* info) {
  *info = info_of(__func__, "m n a lda pivots ", [&](staging& copy) {
    return lapack::getrf(policy, order, *m, *n, copy.block(a, *m, *n, *lda), *lda,
                         copy.array(pivots, std::min(*m, *n)));
  });
}

void WEFT_ROUTINE(getrs)(const char* op_a, const int* n, const int* nrhs, const T* a, const int* lda, const int* pivots,
                         T* b, const int* ldb, int* info) {
  *info = info_of(__func__, "op_a n nrhs a lda pivots b ldb ", [&](staging& copy) {
    return lapack::getrs(policy, order, op_of(op_a), *n, *nrhs, copy.block(a, *n, *n, *lda), *lda,
                         copy.array(pivots, *n), copy.block(b, *n, *nrhs, *ldb), *ldb);
  });
}

void WEFT_ROUTINE(gesv)(const int* n, const int* nrhs, T* a, const int* lda, int* pivots, T* b, const int* ldb,
                        int* info) {
  *info = info_of(__func__, "n nrhs a lda pivots b ldb ", [&](staging& copy) {
    return lapack::gesv(policy, order, *n, *nrhs, copy.block(a, *n, *n, *lda), *lda, copy.array(pivots, *n),
                        copy.block(b, *n, *nrhs, *ldb), *ldb);
  });
}

void WEFT_ROUTINE(potrf)(const char* half, const int* n, T* a, const int* lda, int* info) {
  *info = info_of(__func__, "half n a lda ", [&](staging& copy) {
    return lapack::potrf(policy, order, uplo_of(half), *n, copy.block(a, *n, *n, *lda), *lda);
  });
}

void WEFT_ROUTINE(potrs)(const char* half, const int* n, const int* nrhs, const T* a, const int* lda, T* b,
                         const int* ldb, int* info) {
  *info = info_of(__func__, "half n nrhs a lda b ldb ", [&](staging& copy) {
    return lapack::potrs(policy, order, uplo_of(half), *n, *nrhs, copy.block(a, *n, *n, *lda), *lda,
                         copy.block(b, *n, *nrhs, *ldb), *ldb);
  });
}

void WEFT_ROUTINE(posv)(const char* half, const int* n, const int* nrhs, T* a, const int* lda, T* b, const int* ldb,
                        int* info) {
  *info = info_of(__func__, "half n nrhs a lda b ldb ", [&](staging& copy) {
    return lapack::posv(policy, order, uplo_of(half), *n, *nrhs, copy.block(a, *n, *n, *lda), *lda,
                        copy.block(b, *n, *nrhs, *ldb), *ldb);
  });
}

void WEFT_ROUTINE(geqrf)(const int* m, const int* n, T* a, const int* lda, T* tau, T* work, const int* lwork,
                         int* info) {
  *info = info_with_workspace(__func__, "m n a lda tau work lwork ", work, *lwork, *m > 0 ? *n : 1, [&](staging& copy) {
    return lapack::geqrf(policy, order, *m, *n, copy.block(a, *m, *n, *lda), *lda, copy.array(tau, std::min(*m, *n)));
  });
}

void WEFT_ROUTINE_BY_TYPE(ormqr, unmqr)(const char* where, const char* op_q, const int* m, const int* n, const int* k,
                                        const T* a, const int* lda, const T* tau, T* c, const int* ldc, T* work,
                                        const int* lwork, int* info) {
  const auto multiply = [&](staging& copy) {
    return lapack::ormqr(policy, order, side_of(where), adjoint_op_of(op_q), *m, *n, *k,
                         copy.block(a, square_side(where, *m, *n), *k, *lda), *lda, copy.array(tau, *k),
                         copy.block(c, *m, *n, *ldc), *ldc);
  };
  *info = info_with_workspace(__func__, "where op_q m n k a lda tau c ldc work lwork ", work, *lwork,
                              square_side(where, *n, *m), multiply);
}

void WEFT_ROUTINE(gels)(const char* op_a, const int* m, const int* n, const int* nrhs, T* a, const int* lda, T* b,
                        const int* ldb, T* work, const int* lwork, int* info) {
  const auto solve = [&](staging& copy) {
    return lapack::gels(policy, order, adjoint_op_of(op_a), *m, *n, *nrhs, copy.block(a, *m, *n, *lda), *lda,
                        copy.block(b, std::max(*m, *n), *nrhs, *ldb), *ldb);
  };
  const int rank = std::min(*m, *n);
  *info = info_with_workspace(__func__, "op_a m n nrhs a lda b ldb work lwork ", work, *lwork,
                              rank + std::max(rank, *nrhs), solve);
}

}  // extern "C"
}  // namespace weft_netlib
