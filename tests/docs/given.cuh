// What any snippet of the manual may take for granted.
#pragma once

#include <cublas_v2.h>
#include <cuda_fp8.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <cstdint>
#include <functional>
#include <vector>
#include <weft/weft.hpp>

using ints = weft::device_vector<int>;
using floats = weft::device_vector<float>;
using doubles = weft::device_vector<double>;
using matrix = weft::device_matrix<float>;

constexpr weft::gpu_policy ex{};

struct sale {
  float price;
  int day;
};

struct positive {
  __host__ __device__ bool operator()(float x) const { return x > 0; }
};

using is_visible = positive;

struct shorter {
  __device__ float operator()(float a, float b) const { return fminf(a, b); }
};

struct multiply {
  __device__ float operator()(weft::tuple<float, float> x) const { return weft::get<0>(x) * weft::get<1>(x); }
};

struct inside_circle {
  __device__ bool operator()(weft::tuple<float, float> at) const {
    return hypotf(weft::get<0>(at), weft::get<1>(at)) < 1;
  }
};
