// The fixture of the typed suites. A host compiler runs them on the host policies, and nvcc on the GPU.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>
#include <weft/vector.hpp>

#include "support/inputs.hpp"
#include "support/runtime_policy.hpp"

#ifdef WEFT_HAS_CUDA_RUNTIME
#include "support/smaller_gpu.hpp"
#endif
#ifdef WEFT_TEST_THREADS
#include "support/thread_policy.hpp"
#endif

namespace weft_test {

// A number from the environment, which makes a test longer.
inline std::uint64_t setting(const char* name, std::uint64_t usual) {
  const char* text = std::getenv(name);
  return text == nullptr ? usual : std::stoull(text);
}

// A range between two bands of canaries, which are checked whenever it is read back.
template <class T, class Policy>
class guarded {
 public:
  // `shift` moves the range that many times its type's alignment past an aligned address.
  guarded(const Policy& policy, std::size_t count, std::size_t shift)
      : bytes_(weft::make_vector<unsigned char>(policy, 2 * band + shift * alignof(T) + count * sizeof(T), poison)),
        start_(band + shift * alignof(T)),
        count_(count) {}

  guarded(const Policy& policy, const std::vector<T>& values, std::size_t shift)
      : guarded(policy, values.size(), shift) {
    std::vector<unsigned char> image(bytes_.size(), poison);
    if (count_ != 0) std::memcpy(image.data() + start_, static_cast<const void*>(values.data()), count_ * sizeof(T));
    bytes_ = image;
  }

  [[nodiscard]] T* begin() { return reinterpret_cast<T*>(bytes_.data() + start_); }
  [[nodiscard]] const T* begin() const { return reinterpret_cast<const T*>(bytes_.data() + start_); }
  [[nodiscard]] T* end() { return begin() + count_; }
  [[nodiscard]] const T* end() const { return begin() + count_; }
  [[nodiscard]] T* data() { return begin(); }
  [[nodiscard]] const T* data() const { return begin(); }
  [[nodiscard]] std::size_t size() const { return count_; }

  [[nodiscard]] std::vector<T> to_host() const {
    const weft::host_vector<unsigned char> image = bytes_;
    const auto* first = reinterpret_cast<const T*>(image.data() + start_);
    const std::vector<unsigned char> intact(band, poison);
    EXPECT_EQ(std::memcmp(image.data() + start_ - band, intact.data(), band), 0) << "written before the start";
    EXPECT_EQ(std::memcmp(image.data() + image.size() - band, intact.data(), band), 0) << "written past the end";
    return {first, first + count_};
  }

 private:
  static constexpr std::size_t band = 1024;
  static constexpr unsigned char poison = 0xff;  // a NaN in every floating type

  decltype(weft::make_vector<unsigned char>(std::declval<Policy>())) bytes_;
  std::size_t start_;
  std::size_t count_;
};

// The first `count` items, which a compaction wrote.
template <class T, class Policy>
std::vector<T> front_of(const guarded<T, Policy>& range, std::int64_t count) {
  const std::vector<T> all = range.to_host();
  return {all.begin(), all.begin() + std::clamp<std::int64_t>(count, 0, std::ssize(all))};
}

template <class Policy>
class policy_source : public testing::Test {
 protected:
  [[nodiscard]] Policy policy() const { return {}; }
};

#ifdef WEFT_HAS_CUDA_RUNTIME
// A stream of its own exposes any work that strays onto the default stream.
template <>
class policy_source<weft::gpu_policy> : public testing::Test {
 protected:
  void SetUp() override {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
      const char* required = std::getenv("WEFT_REQUIRE_GPU");
      ASSERT_TRUE(required == nullptr || std::string(required) == "0") << "no GPU, and WEFT_REQUIRE_GPU is set";
      GTEST_SKIP() << "no GPU";
    }
    describe_gpu_from_environment();
    handle_ = stream_.emplace().get();
  }

  [[nodiscard]] weft::gpu_policy policy() const { return weft::gpu.on(handle_); }

 private:
  std::optional<weft::stream> stream_;
  cudaStream_t handle_ = nullptr;
};
#endif

template <class Policy>
class policy_test : public policy_source<Policy> {
 protected:
  template <class T>
  [[nodiscard]] guarded<T, Policy> upload(const std::vector<T>& values, std::size_t shift = 0) const {
    return {this->policy(), values, shift};
  }

  template <class T>
  [[nodiscard]] guarded<T, Policy> poisoned(std::size_t count, std::size_t shift = 0) const {
    return {this->policy(), count, shift};
  }
};

// `weft::seq` has serial code of its own for some algorithms, behind the concept `sequential_policy`. The suites of
// those take `policies_and_seq`, which compiles them a second time. Each other suite takes `policies`.
#ifdef __CUDACC__
using policies = testing::Types<weft::gpu_policy>;
using policies_and_seq = policies;
#elif defined(WEFT_TEST_THREADS)
using policies = testing::Types<thread_policy>;
using policies_and_seq = policies;
#else
using policies = testing::Types<runtime_policy>;
using policies_and_seq = testing::Types<runtime_policy, weft::seq_policy>;
#endif

// Compares bit for bit, and names the first difference instead of printing millions of items.
template <class T>
testing::AssertionResult same_bits(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " items, not " << expected.size();
  }
  const void* first = actual.data();
  if (actual.empty() || std::memcmp(first, static_cast<const void*>(expected.data()), actual.size() * sizeof(T)) == 0)
    return testing::AssertionSuccess();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::memcmp(static_cast<const void*>(&actual[i]), static_cast<const void*>(&expected[i]), sizeof(T)) != 0) {
      return testing::AssertionFailure() << "item " << i << " of " << actual.size() << " is "
                                         << testing::PrintToString(actual[i]) << ", not "
                                         << testing::PrintToString(expected[i]);
    }
  }
  return testing::AssertionSuccess();
}

// The message of the `Error` that `call` throws.
template <class Error = std::invalid_argument, class Call>
std::string error_message_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "(not refused)";
}

// The message for bad data, which a GPU reports only when it is next waited for.
template <class Error = std::invalid_argument, class Policy, class Call>
std::string fault_message_of(const Policy& policy, Call call) {
  return weft_test::error_message_of<Error>([&] {
    call();
    policy.synchronize();
  });
}

}  // namespace weft_test

// Declares a typed suite that needs no fixture of its own.
#define WEFT_TYPED_SUITE(name, types)                     \
  template <class Policy>                                 \
  using name = weft_test::policy_test<Policy>; /*NOLINT*/ \
  TYPED_TEST_SUITE(name, types, )
