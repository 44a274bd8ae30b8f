// New threads, and many at once on a GPU that is mostly taken. WEFT_LOAD_SECONDS says for how long.
#include <atomic>
#include <chrono>
#include <deque>
#include <random>
#include <thread>

#include "support/every_matrix_call.hpp"
#include "support/holding.cuh"

namespace weft_test {
namespace {

using Load = policy_test<weft::gpu_policy>;

// One thread's stream and data, with what each call gives on an idle GPU.
class client {
 public:
  explicit client(std::size_t n) : data_(ex_, n), matrices_(ex_) {
    for (const auto& family :
         {every_algorithm(data_, std::identity{}, std::identity{}), every_call_on_some(data_, std::identity{})})
      calls_.insert(calls_.end(), family.begin(), family.end());
    on_ranges_ = calls_.size();
    for (const auto& call : every_blas_call(matrices_)) calls_.push_back(call);
    for (std::size_t index = 0; index < calls_.size(); ++index) answers_.push_back(digest_of(index));
  }

  // CUDA gives a thread its context only in some calls, so each of ours must work as a thread's first.
  void check_each_call_in_a_new_thread() {
    for (std::size_t index = 0; index < calls_.size(); ++index) {
      const auto in_a_new_thread = [](const auto& step) { std::thread(step).join(); };
      EXPECT_EQ(digest_of(index, in_a_new_thread), answers_[index]) << calls_[index].name;
    }
  }

  void check_a_call(std::uint64_t draw) {
    const std::size_t index = draw % calls_.size();
    EXPECT_EQ(digest_of(index), answers_[index]) << calls_[index].name;
  }

 private:
  std::size_t digest_of(std::size_t index) {
    return digest_of(index, [](const auto& step) { step(); });
  }

  std::size_t digest_of(std::size_t index, const auto& carry_out) {
    std::size_t returned = 0;  // none of the calls returns a value
    carry_out([&] { returned = weft::reduce(ex_, weft::views::iota(index * 1000)); });
    const auto run = [&](auto& data) {
      data.refill(ex_, index);
      carry_out([&] { calls_[index].make(ex_); });
      const auto contents = data.contents();
      return std::hash<std::string_view>{}(
          {reinterpret_cast<const char*>(contents.data()), contents.size() * sizeof(contents[0])});
    };
    return returned + (index < on_ranges_ ? run(data_) : run(matrices_));
  }

  weft::stream stream_;
  weft::gpu_policy ex_ = weft::gpu.on(stream_);
  call_data<weft::gpu_policy> data_;
  matrix_data<weft::gpu_policy> matrices_;
  std::vector<named_call<weft::gpu_policy>> calls_;
  std::size_t on_ranges_ = 0;
  std::vector<std::size_t> answers_;
};

std::uint64_t scratch_in_use() {
  std::uint64_t bytes = 0;
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(cudaMemPoolGetAttribute(weft::detail::current_pool(), cudaMemPoolAttrUsedMemCurrent, &bytes), cudaSuccess);
  return bytes;
}

TEST_F(Load, AnyCallMayBeAThreadsFirst) { client(1000).check_each_call_in_a_new_thread(); }

TEST_F(Load, SixteenThreadsBesideAKernelThatHoldsMostSms) {
  const auto seconds = static_cast<int>(setting("WEFT_LOAD_SECONDS", 2));
  std::deque<client> clients;
  for (std::size_t t = 0; t < 16; ++t) clients.emplace_back(1000 + t * t * 300);
  const std::uint64_t used_before = scratch_in_use();
  const std::size_t held_before = weft::scratch_pool_size();

  held_sms held(weft::detail::device::sm_count() * 3 / 4, seconds + 10);
  {
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
    std::vector<std::jthread> threads;
    threads.reserve(clients.size());
    for (client& each : clients) {
      threads.emplace_back([&each, end, seed = threads.size()] {
        std::mt19937_64 bits(seed);
        do each.check_a_call(bits());
        while (std::chrono::steady_clock::now() < end);
      });
    }
  }
  EXPECT_TRUE(held.release());
  EXPECT_EQ(scratch_in_use(), used_before);
  EXPECT_LE(weft::scratch_pool_size(), clients.size() * held_before);
}

}  // namespace
}  // namespace weft_test
