// PyTorch operators on weft: torch.ops.weft.sort, cumsum, topk and linear. run.py builds, checks and times them.
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

#include <tuple>
#include <weft/linalg.hpp>
#include <weft/scan.hpp>
#include <weft/sort.hpp>
#include <weft/torch.hpp>

namespace {

using weft::pytorch::as_mdspan;
using weft::pytorch::as_range;
using bfloat16 = c10::BFloat16;

// An mdspan's rank is part of its type, so a tensor of lower rank gets trailing dimensions of one.
template <class T>
auto as_4d(const weft::gpu_policy& ex, at::Tensor tensor, const char* name) {
  while (tensor.dim() < 4) tensor = tensor.unsqueeze(-1);
  return as_mdspan<T, 4>(ex, tensor, name);
}

weft::axis axis_of(const at::Tensor& x, std::int64_t dim) { return weft::axis{c10::maybe_wrap_dim(dim, x.dim())}; }

std::tuple<at::Tensor, at::Tensor> sort(const at::Tensor& x, std::int64_t dim) {
  const c10::cuda::CUDAGuard device(x.device());
  const auto ex = weft::pytorch::current_policy();
  const at::Tensor indices = at::empty(x.sizes(), x.options().dtype(at::kLong));
  weft::argsort(ex, as_4d<const float>(ex, x, "x"), as_range<std::int64_t>(ex, indices), axis_of(x, dim));
  return {x.gather(dim, indices), indices};
}

at::Tensor cumsum(const at::Tensor& x, std::int64_t dim) {
  const c10::cuda::CUDAGuard device(x.device());
  const auto ex = weft::pytorch::current_policy();
  const at::Tensor sums = at::empty(x.sizes(), x.options().dtype(at::kFloat));
  weft::inclusive_scan(ex, as_4d<const float>(ex, x, "x"), as_range<float>(ex, sums), axis_of(x, dim));
  return sums;
}

std::tuple<at::Tensor, at::Tensor> topk(const at::Tensor& x, std::int64_t k, std::int64_t dim) {
  const c10::cuda::CUDAGuard device(x.device());
  const auto ex = weft::pytorch::current_policy();
  std::vector<std::int64_t> sizes = x.sizes().vec();
  sizes.at(axis_of(x, dim).index) = k;
  const at::Tensor values = at::empty(sizes, x.options());
  const at::Tensor indices = at::empty(sizes, x.options().dtype(at::kLong));
  weft::top_k(ex, as_4d<const float>(ex, x, "x"), as_4d<float>(ex, values, "values"),
              as_4d<std::int64_t>(ex, indices, "indices"), axis_of(x, dim));
  return {values, indices};
}

struct add_bias {
  const bfloat16* bias;
  __device__ float operator()(std::int64_t /*row*/, std::int64_t column, float value) const {
    return value + static_cast<float>(bias[column]);
  }
};

at::Tensor linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  const c10::cuda::CUDAGuard device(x.device());
  const auto ex = weft::pytorch::current_policy();
  const auto inputs = as_mdspan<const bfloat16, 2>(ex, x, "x");
  const auto weights = as_mdspan<const bfloat16, 2>(ex, weight, "weight");
  const auto biases = as_range<const bfloat16>(ex, bias, "bias");
  TORCH_CHECK_VALUE(bias.numel() == weight.size(0), "`bias` needs one element for each row of `weight`");
  const at::Tensor y = at::empty({x.size(0), weight.size(0)}, x.options());
  weft::linalg::matrix_product(ex, inputs, weft::linalg::transposed(weights), as_mdspan<bfloat16, 2>(ex, y),
                               weft::linalg::epilogue{add_bias{biases.data()}});
  return y;
}

}  // namespace

TORCH_LIBRARY(weft, library) {
  library.def("sort(Tensor x, int dim) -> (Tensor, Tensor)");
  library.def("cumsum(Tensor x, int dim) -> Tensor");
  library.def("topk(Tensor x, int k, int dim) -> (Tensor, Tensor)");
  library.def("linear(Tensor x, Tensor weight, Tensor bias) -> Tensor");
}

TORCH_LIBRARY_IMPL(weft, CUDA, library) {
  library.impl("sort", &sort);
  library.impl("cumsum", &cumsum);
  library.impl("topk", &topk);
  library.impl("linear", &linear);
}
