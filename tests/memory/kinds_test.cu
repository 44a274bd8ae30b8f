// Pinned and managed memory, copies between all kinds, and CUDA's vector types.
#include <algorithm>
#include <cstring>
#include <cuda/std/mdspan>
#include <functional>
#include <numeric>
#include <span>
#include <weft/weft.hpp>

#include "support/holding.cuh"

namespace weft_test {
namespace {

using MemoryKinds = policy_test<weft::gpu_policy>;

// Equally many elements in each kind of memory. Only the last is not known to CUDA.
struct every_kind {
  explicit every_kind(std::size_t n) : device(n), pinned(n), managed(n), registered(n), pageable(n) {}

  std::vector<std::span<float>> spans() {
    return {{device.data(), device.size()}, pinned, managed, registered, pageable};
  }

  weft::device_vector<float> device;
  weft::pinned_vector<float> pinned;
  weft::managed_vector<float> managed;
  std::vector<float> registered;
  weft::pinned_scope pin{registered};
  std::vector<float> pageable;
};

// `copy(in, out)` must turn `values` into `expected`.
template <class Copy>
void check_all_routes(const weft::gpu_policy& ex, const std::vector<float>& values, const std::vector<float>& expected,
                      bool within_host, const Copy& copy) {
  constexpr std::size_t pageable = 4;
  every_kind sources(values.size());
  every_kind targets(values.size());
  for (std::size_t route = 0; route < 25; ++route) {
    const std::size_t from = route / 5;
    const std::size_t to = route % 5;
    const bool waits = from == pageable || to == pageable;
    if (waits && !within_host && from != 0 && from != 2 && to != 0 && to != 2) continue;
    SCOPED_TRACE(testing::Message() << "from kind " << from << " to kind " << to);
    const auto in = sources.spans()[from];
    const auto out = targets.spans()[to];
    std::vector<float> result(values.size(), -1);
    weft::copy(ex, values, in);
    copy(in, out);
    weft::copy(ex, result, out);
    if (waits) {
      copy(in, out);
    } else {
      EXPECT_TRUE(returns_while_held(ex, [&] { copy(in, out); }));
    }
    weft::copy(ex, out, result);
    EXPECT_TRUE(same_bits(result, expected));
  }
}

TEST_F(MemoryKinds, RangesCopyBetweenAllKindsAndWaitOnlyForOrdinaryMemory) {
  const auto values = random_values<float>(100003);
  check_all_routes(policy(), values, values, true, [&](auto in, auto out) { weft::copy(policy(), in, out); });
}

TEST_F(MemoryKinds, MatricesCopyBetweenAllKindsAndLayouts) {
  using extents = cuda::std::dextents<std::int64_t, 2>;
  using strides = cuda::std::array<std::int64_t, 2>;
  constexpr std::int64_t rows = 150;
  constexpr std::int64_t cols = 171;
  const auto values = random_values<float>(200 * 200);
  const auto matrix = [](std::span<float> storage, strides apart) {
    return cuda::std::mdspan(storage.data(), cuda::std::layout_stride::mapping(extents(rows, cols), apart));
  };
  const std::vector<strides> layouts{{cols, 1}, {200, 1}, {1, 199}};
  for (const strides from : layouts) {
    for (const strides to : layouts) {
      const float scale = from[0] == 200 ? 2 : 1;
      std::vector<float> expected(values.size(), -1);
      for (std::int64_t i = 0; i < rows * cols; ++i)
        expected[i / cols * to[0] + i % cols * to[1]] = scale * values[i / cols * from[0] + i % cols * from[1]];
      check_all_routes(policy(), values, expected, false, [&](auto in, auto out) {
        weft::linalg::copy(policy(), weft::linalg::scaled(scale, matrix(in, from)), matrix(out, to));
      });
    }
  }
}

// The kernel fills every SM, and ends only when it sees what the copy brings.
TEST_F(MemoryKinds, ACopyOnOneStreamOverlapsAComputationOnAnother) {
  const weft::device_info gpu = weft::query_device();
  const weft::pinned_vector<int> ones(1 << 24, 1);
  weft::device_vector<int> arrived(ones.size());
  weft::device_scalar<int> gave_up;
  const weft::stream copying;
  const int blocks = gpu.processors * gpu.threads_per_processor / 256;
  hold_until_set<<<blocks, 256, 0, policy().stream()>>>(arrived.data() + ones.size() - 1, gave_up.data());
  ASSERT_EQ(cudaStreamQuery(policy().stream()), cudaErrorNotReady);
  weft::copy(weft::gpu.on(copying), ones, arrived);
  policy().synchronize();
  copying.synchronize();
  EXPECT_EQ(gave_up.value(), 0) << "the copy waited for the kernel";
  EXPECT_EQ(weft::reduce(policy(), arrived), 1 << 24);
}

TEST_F(MemoryKinds, BothSidesUsePinnedAndManagedContainers) {
  weft::pinned_vector<int> pinned{3, 1, 2};
  weft::managed_vector<int> managed = pinned;
  weft::pinned_scalar<int> total;
  managed.push_back(0);
  weft::sort(policy(), managed);
  weft::reduce(policy(), pinned, weft::into(total));
  policy().synchronize();
  EXPECT_EQ(total.value(), 6);
  weft::reverse(weft::seq, managed);
  EXPECT_EQ(managed.to_host(), (std::vector{3, 2, 1, 0}));

  const weft::pinned_matrix<float> a(1, 2, {1, 2});
  weft::managed_matrix<float> b = weft::device_matrix<float>(a);
  weft::linalg::add(policy(), a, b, b);
  policy().synchronize();
  EXPECT_EQ(b(0, 1), 4);
}

TEST_F(MemoryKinds, PrefetchingMovesManagedMemory) {
  if (!weft::query_device().prefetches_managed_memory) GTEST_SKIP() << "this GPU does not prefetch";
  const weft::managed_vector<int> x(1 << 20, 1);
  const auto last_sent_to = [&] {
    int device = 0;
    policy().synchronize();
    EXPECT_EQ(cudaMemRangeGetAttribute(&device, sizeof(device), cudaMemRangeAttributeLastPrefetchLocation, x.data(),
                                       x.size() * sizeof(int)),
              cudaSuccess);
    return device;
  };
  weft::prefetch(policy(), x);
  EXPECT_EQ(last_sent_to(), weft::current_device());
  weft::prefetch_to_host(policy(), x);
  EXPECT_EQ(last_sent_to(), cudaCpuDeviceId);
  EXPECT_THAT(error_message_of([&] { weft::prefetch(policy(), std::vector{1}); }),
              testing::HasSubstr("not in managed memory"));
}

TEST_F(MemoryKinds, AScopePinsOnceAndWaitsBeforeItUnpins) {
  std::vector<int> mine(1 << 22, 1);
  for (int round = 2; round < 4; ++round) {
    {
      const weft::pinned_scope pin(mine);
      EXPECT_THAT(error_message_of([&] { const weft::pinned_scope again(mine); }),
                  testing::HasSubstr("already pinned"));
      weft::fill(policy(), mine, round);
    }
    EXPECT_EQ(weft::count(weft::seq, mine, round), 1 << 22);
  }
}

struct add_parts {
  __host__ __device__ float2 operator()(float2 a, float2 b) const { return {a.x + b.x, a.y + b.y}; }
  __host__ __device__ int3 operator()(int3 a, int3 b) const { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  __host__ __device__ uchar4 operator()(uchar4 a, uchar4 b) const {
    return make_uchar4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
  }
};

struct by_x {
  __host__ __device__ bool operator()(const auto& a, const auto& b) const { return a.x < b.x; }
  __host__ __device__ bool operator()(const auto& a) const { return a.x > 1; }
};

template <class Vector>
void check_vector_type(const weft::gpu_policy& ex) {
  using Part = decltype(Vector::x);
  std::vector<Vector> values(100003);
  const auto parts = random_integers<Part>(values.size() * sizeof(Vector) / sizeof(Part), 0, 3);
  std::memcpy(values.data(), parts.data(), values.size() * sizeof(Vector));
  auto items = weft::make_vector(ex, values);
  auto out = weft::make_vector<Vector>(ex, values.size(), values[0]);
  auto expected = values;

  std::inclusive_scan(values.begin(), values.end(), expected.begin(), add_parts{});
  weft::inclusive_scan(ex, items, out, add_parts{});
  EXPECT_TRUE(same_bits(out.to_host(), expected));
  EXPECT_TRUE(same_bits(std::vector{weft::reduce(ex, items, Vector{}, add_parts{})}, {expected.back()}));

  weft::stable_sort(ex, items, by_x{});
  std::stable_sort(values.begin(), values.end(), by_x{});
  items.resize(weft::remove_if(ex, items, by_x{}));
  std::erase_if(values, by_x{});
  EXPECT_TRUE(same_bits(items.to_host(), values));
}

TEST_F(MemoryKinds, CudasVectorTypesAreElements) {
  check_vector_type<float2>(policy());
  check_vector_type<int3>(policy());
  check_vector_type<uchar4>(policy());
}

}  // namespace
}  // namespace weft_test
