// Level 1 of the Fortran BLAS in one precision. Whoever includes this defines `T`, and the macros that name routines.
#pragma once

#include <bit>

#include "fortran_call.hpp"

namespace weft_netlib {

namespace blas = weft::blas;
using R = decltype(std::abs(T()));

extern "C" {

void WEFT_ROUTINE(swap)(const int* n, T* x, const int* incx, T* y, const int* incy) {
  staging copy;
  blas::swap(policy, *n, copy.vector(x, *n, *incx), *incx, copy.vector(y, *n, *incy), *incy);
  copy.copy_back();
}

void WEFT_ROUTINE(scal)(const int* n, const T* alpha, T* x, const int* incx) {
  staging copy;
  blas::scal(policy, *n, *alpha, copy.vector(x, *n, *incx), *incx);
  copy.copy_back();
}

void WEFT_ROUTINE(copy)(const int* n, const T* x, const int* incx, T* y, const int* incy) {
  staging copy;
  blas::copy(policy, *n, copy.vector(x, *n, *incx), *incx, copy.vector(y, *n, *incy), *incy);
  copy.copy_back();
}

void WEFT_ROUTINE(axpy)(const int* n, const T* alpha, const T* x, const int* incx, T* y, const int* incy) {
  staging copy;
  blas::axpy(policy, *n, *alpha, copy.vector(x, *n, *incx), *incx, copy.vector(y, *n, *incy), *incy);
  copy.copy_back();
}

R WEFT_REAL_ROUTINE(nrm2)(const int* n, const T* x, const int* incx) {
  staging copy;
  return blas::nrm2(policy, *n, copy.vector(x, *n, *incx), *incx);
}

R WEFT_REAL_ROUTINE(asum)(const int* n, const T* x, const int* incx) {
  staging copy;
  return blas::asum(policy, *n, copy.vector(x, *n, *incx), *incx);
}

int WEFT_IAMAX(const int* n, const T* x, const int* incx) {
  staging copy;
  return *n > 0 && *incx > 0 ? static_cast<int>(blas::iamax(policy, *n, copy.vector(x, *n, *incx), *incx)) + 1 : 0;
}

void WEFT_ROUTINE(rotg)(T* a, T* b, R* c, T* s) {
  staging copy;
  blas::rotg(policy, copy.array(a, 1), copy.array(b, 1), copy.array(c, 1), copy.array(s, 1));
  copy.copy_back();
}

void WEFT_ROT(const int* n, T* x, const int* incx, T* y, const int* incy, const R* c, const R* s) {
  staging copy;
  blas::rot(policy, *n, copy.vector(x, *n, *incx), *incx, copy.vector(y, *n, *incy), *incy, *c, *s);
  copy.copy_back();
}

#ifdef WEFT_SCAL_BY_REAL
// Returned as Fortran returns a complex number.
struct plain_complex {
  R re;
  R im;
};

plain_complex WEFT_ROUTINE(dotu)(const int* n, const T* x, const int* incx, const T* y, const int* incy) {
  staging copy;
  return std::bit_cast<plain_complex>(
      blas::dotu(policy, *n, copy.vector(x, *n, *incx), *incx, copy.vector(y, *n, *incy), *incy));
}

plain_complex WEFT_ROUTINE(dotc)(const int* n, const T* x, const int* incx, const T* y, const int* incy) {
  staging copy;
  return std::bit_cast<plain_complex>(
      blas::dotc(policy, *n, copy.vector(x, *n, *incx), *incx, copy.vector(y, *n, *incy), *incy));
}

void WEFT_SCAL_BY_REAL(const int* n, const R* alpha, T* x, const int* incx) {
  staging copy;
  blas::scal(policy, *n, *alpha, copy.vector(x, *n, *incx), *incx);
  copy.copy_back();
}
#else
T WEFT_ROUTINE(dot)(const int* n, const T* x, const int* incx, const T* y, const int* incy) {
  staging copy;
  return blas::dot(policy, *n, copy.vector(x, *n, *incx), *incx, copy.vector(y, *n, *incy), *incy);
}

void WEFT_ROUTINE(rotmg)(T* d1, T* d2, T* x1, const T* y1, T* p) {
  staging copy;
  blas::rotmg(policy, copy.array(d1, 1), copy.array(d2, 1), copy.array(x1, 1), *y1, copy.array(p, 5));
  copy.copy_back();
}

void WEFT_ROUTINE(rotm)(const int* n, T* x, const int* incx, T* y, const int* incy, const T* p) {
  staging copy;
  blas::rotm(policy, *n, copy.vector(x, *n, *incx), *incx, copy.vector(y, *n, *incy), *incy, copy.array(p, 5));
  copy.copy_back();
}
#endif

}  // extern "C"
}  // namespace weft_netlib
