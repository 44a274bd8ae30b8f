// Streamed calls on 8 GiB of host data with a budget of 1 GiB, beside the bare copies of pinned memory that they need.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <weft/matrix.hpp>
#include <weft/omp.hpp>
#include <weft/search.hpp>
#include <weft/sort.hpp>
#include <weft/streamed.hpp>
#include <weft/views.hpp>

#include "support/harness.cuh"

namespace weft_bench {
namespace {

constexpr std::int64_t gibibyte = 1 << 30;
constexpr std::int64_t data_gibibytes = 8;
constexpr int slow_samples = 5;

__host__ __device__ std::uint32_t scrambled_key(std::uint64_t index) {
  index = (index ^ (index >> 17)) * 0x9e3779b97f4a7c15;
  return static_cast<std::uint32_t>((index ^ (index >> 32)) * 0xbf58476d1ce4e5b9 >> 32);
}

struct rehashed {
  __host__ __device__ std::uint32_t operator()(std::uint32_t key) const { return scrambled_key(key); }
};

struct host_data {
  weft::host_vector<std::uint32_t> keys{data_gibibytes * gibibyte / 4, weft::no_init};
  std::optional<weft::pinned_scope> pinning;
  weft::streamed_policy<weft::gpu_policy> ex = weft::streamed(weft::gpu, {.budget = gibibyte});

  explicit host_data(bool pinned) {
    refill();
    if (pinned) pinning.emplace(keys);
  }

  void refill() {
    weft::tabulate(weft::par_omp, keys, [](std::int64_t i) { return scrambled_key(i); });
  }
  [[nodiscard]] std::uint64_t sum() const { return weft::reduce(weft::par_omp, keys, std::uint64_t{0}); }

  // The result does not depend on the order of the keys.
  [[nodiscard]] std::uint64_t checksum() const {
    return weft::transform_reduce(weft::par_omp, keys, rehashed{}, std::uint64_t{0});
  }
};

// Successive cases share their data, which takes seconds to allocate.
std::shared_ptr<host_data> data_in(bool pinned) {
  static std::shared_ptr<host_data> last;
  if (!last || last->pinning.has_value() != pinned) {
    last.reset();
    last = std::make_shared<host_data>(pinned);
  }
  return last;
}

// Copies the data's size to the GPU `times` times, and as much back at the same time if `returns`.
action bare_copies(int times, bool returns) {
  struct ends {
    weft::pinned_vector<char> host{gibibyte / 4, weft::no_init};
    weft::device_vector<char> device{gibibyte / 4, weft::no_init};
    weft::stream stream;
  };
  return [=, up = std::make_shared<ends>(), down = std::make_shared<ends>()] {
    for (std::int64_t piece = 0; piece < 4 * times * data_gibibytes; ++piece) {
      weft::copy(weft::gpu.on(up->stream), up->host, up->device);
      if (returns) weft::copy(weft::gpu.on(down->stream), down->device, down->host);
    }
    up->stream.synchronize();
    down->stream.synchronize();
  };
}

comparison streamed_reduce(bool pinned) {
  const auto data = data_in(pinned);
  const auto sum = [=] { return weft::reduce(data->ex, data->keys, std::uint64_t{0}); };
  return {sum, {bare_copies(1, false)}, [=] { return sum() == data->sum(); }};
}

comparison streamed_transform(bool pinned) {
  const auto data = data_in(pinned);
  const action ours = [=] { weft::transform(data->ex, data->keys, data->keys, rehashed{}); };
  return {ours, {bare_copies(1, true)}, [=] {
            const std::uint64_t expected = data->checksum();
            ours();
            return data->sum() == expected;
          }};
}

comparison streamed_scan(bool pinned) {
  const auto data = data_in(pinned);
  const action ours = [=] { weft::inclusive_scan(data->ex, data->keys, data->keys); };
  return {ours, {bare_copies(1, true)}, [=] {
            data->refill();
            ours();
            const auto is_wrong = [&](std::int64_t i) { return data->keys[i] - data->keys[i - 1] != scrambled_key(i); };
            return weft::count_if(weft::par_omp, weft::views::iota(1, std::ssize(data->keys)), is_wrong) == 0;
          }};
}

comparison streamed_sort(bool pinned) {
  const auto data = data_in(pinned);
  const action ours = [=] { weft::sort(data->ex, data->keys); };
  const auto agree = [=] {
    const std::uint64_t before = data->checksum();
    ours();
    return data->checksum() == before && weft::is_sorted(weft::par_omp, data->keys);
  };
  return {ours, {bare_copies(2, true)}, agree, [=] { data->refill(); }};
}

struct small_number {
  __host__ __device__ float operator()(std::int64_t i) const { return static_cast<float>(scrambled_key(i) % 5) - 2; }
};

comparison streamed_product() {
  constexpr std::int64_t side = 26624;  // so that three matrices take 8 GiB
  struct operands {
    weft::host_matrix<float> a{side, side, weft::no_init}, b{side, side, weft::no_init}, c{side, side, weft::no_init};
    weft::device_matrix<float> on_gpu[3];
    weft::streamed_policy<weft::gpu_policy> ex = weft::streamed(weft::gpu, {.budget = gibibyte});
  };
  const auto x = std::make_shared<operands>();
  for (auto& matrix : x->on_gpu) matrix = {side, side, weft::no_init};
  for (auto* input : {&x->a, &x->b}) weft::tabulate(weft::par_omp, *input, small_number{});
  for (const int input : {0, 1}) weft::tabulate(weft::gpu, x->on_gpu[input], small_number{});
  const action ours = [=] { weft::linalg::matrix_product(x->ex, x->a, x->b, x->c); };
  const action in_device_memory = [=] {
    weft::linalg::matrix_product(weft::gpu, x->on_gpu[0], x->on_gpu[1], x->on_gpu[2]);
  };
  return {ours, {in_device_memory}, [=] {
            ours();
            in_device_memory();
            return weft::equal(weft::gpu, weft::device_matrix<float>(x->c), x->on_gpu[2]);
          }};
}

}  // namespace

void add_streamed_cases() {
  for (const bool pinned : {false, true}) {
    const auto add = [&](const std::string& call, const char* peer, comparison (*prepare)(bool)) {
      add_case({"streamed/" + call + (pinned ? ", pinned" : ""), peer, clock::wall, slow_samples},
               [=] { return prepare(pinned); });
    };
    add("reduce", "copy in", streamed_reduce);
    add("transform", "copy in and out", streamed_transform);
    add("scan", "copy in and out", streamed_scan);
    add("sort", "copy in and out, twice", streamed_sort);
  }
  add_case({"streamed/gemm, 26624³ float", "weft, all on the GPU", clock::wall, slow_samples}, streamed_product);
}

}  // namespace weft_bench
