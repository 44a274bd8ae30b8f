// Reductions, scans and argmin along the middle axis of a tensor, beside a copy of as many bytes.
#include <cuda_fp16.h>

#include <array>
#include <cuda/std/mdspan>
#include <weft/scan.hpp>

#include "support/elementwise.cuh"

namespace weft_bench {
namespace {

struct tensor_extents {
  std::int64_t outer, length, inner;

  [[nodiscard]] __host__ __device__ std::int64_t lines() const { return outer * inner; }
  [[nodiscard]] __device__ std::int64_t index_of(std::int64_t line, std::int64_t i) const {
    return (line / inner * length + i) * inner + line % inner;
  }
};

// Each line alternates between 1 and -1, but for its last item. So every order of additions is exact, even in half.
template <class T>
struct patterned_item {
  tensor_extents shape;
  __device__ T operator()(std::int64_t index) const {
    const std::int64_t i = index / shape.inner % shape.length;
    return static_cast<T>(i + 1 == shape.length ? -2 - static_cast<float>(index % 7) : i % 2 == 0 ? 1.0F : -1.0F);
  }
};

template <class T>
struct patterned_prefix {
  tensor_extents shape;
  __device__ T operator()(std::int64_t index) const {
    const std::int64_t i = index / shape.inner % shape.length;
    return static_cast<T>(static_cast<float>(i % 2) + static_cast<float>(patterned_item<T>{shape}(index)));
  }
};

template <class T>
struct patterned_total {
  tensor_extents shape;
  __device__ T operator()(std::int64_t line) const {
    return patterned_prefix<T>{shape}(shape.index_of(line, shape.length - 1));
  }
};

enum class axis_call : std::uint8_t { sum, scan, argmin };

template <class T>
comparison comparison_along(axis_call call, tensor_extents shape) {
  const array<T> items(shape.lines() * shape.length);
  weft::tabulate(weft::gpu, items, patterned_item<T>{shape});
  const auto in = [=] { return cuda::std::mdspan(items.begin(), shape.outer, shape.length, shape.inner); };
  const auto beside_copy = [&](const action& ours, const auto& out, const action& answer) {
    return comparison{ours, {copy_moving(items.bytes() + out.bytes())}, same_output(ours, answer, out)};
  };
  constexpr weft::axis middle{1};
  if (call == axis_call::argmin) {
    const array<std::int64_t> out(shape.lines());
    return beside_copy([=] { weft::min_element(weft::gpu, in(), out, middle); }, out,
                       [=] { weft::fill(weft::gpu, out, shape.length - 1); });
  }
  const array<T> out(call == axis_call::sum ? shape.lines() : items.size());
  if (call == axis_call::sum)
    return beside_copy([=] { weft::reduce(weft::gpu, in(), out, middle); }, out,
                       [=] { weft::tabulate(weft::gpu, out, patterned_total<T>{shape}); });
  return beside_copy([=] { weft::inclusive_scan(weft::gpu, in(), out, middle); }, out,
                     [=] { weft::tabulate(weft::gpu, out, patterned_prefix<T>{shape}); });
}

}  // namespace

void add_axis_cases() {
  constexpr std::array<tensor_extents, 12> shapes{{{1 << 23, 16, 1},
                                                   {1 << 17, 1000, 1},
                                                   {2048, 50257, 1},
                                                   {1, 1 << 27, 1},
                                                   {1, 40000000, 3},
                                                   {1, 1300000, 100},
                                                   {1 << 19, 16, 16},
                                                   {256, 512, 1024},
                                                   {1, 16, 1 << 23},
                                                   {1, 1 << 17, 1024},
                                                   {256, 500, 1001},
                                                   {1, 2600, 50257}}};
  for (const tensor_extents shape : shapes) {
    const auto add = [&](const std::string& call, const std::function<comparison()>& prepare) {
      add_case({"axis/" + call + ", " + size_name(shape.outer) + " × " + size_name(shape.length) + " × " +
                    size_name(shape.inner),
                "a copy"},
               prepare);
    };
    add("float sum", [=] { return comparison_along<float>(axis_call::sum, shape); });
    add("float scan", [=] { return comparison_along<float>(axis_call::scan, shape); });
    add("float argmin", [=] { return comparison_along<float>(axis_call::argmin, shape); });
    add("half sum", [=] { return comparison_along<__half>(axis_call::sum, shape); });
    add("half scan", [=] { return comparison_along<__half>(axis_call::scan, shape); });
    add("int8 sum", [=] { return comparison_along<std::int8_t>(axis_call::sum, shape); });
    add("int8 scan", [=] { return comparison_along<std::int8_t>(axis_call::scan, shape); });
  }
}

}  // namespace weft_bench
