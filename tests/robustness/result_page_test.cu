// A call that waits for its result borrows a page for it. That comes from operator new, and not from the policy's
// resource, so the Faults suite cannot make it fail.
#include <cstdlib>
#include <list>
#include <new>

#include "support/every_call.hpp"

namespace weft_test {
namespace {

using weft::detail::device::page_bytes;

thread_local bool pages_are_refused = false;

// While it lives, no page is idle and no new one can be had.
class page_shortage {
 public:
  page_shortage() {
    pages_are_refused = true;
    EXPECT_THROW(borrow_every_page(), std::bad_alloc);
  }

  page_shortage(const page_shortage&) = delete;
  page_shortage& operator=(const page_shortage&) = delete;

  ~page_shortage() { pages_are_refused = false; }

 private:
  void borrow_every_page() {
    constexpr int more_than_exist = 1000;
    for (int i = 0; i < more_than_exist; ++i) borrowed_.emplace_back();
  }

  std::list<weft::detail::device::pinned_result_page<page_bytes>> borrowed_;
};

template <class Policy>
std::vector<named_call<Policy>> waiting_calls_in_place(call_data<Policy>& data) {
  const auto items = data.items();
  const auto keys = data.keys();
  std::vector<named_call<Policy>> calls;
  WEFT_CALL(remove, items, 1);
  WEFT_CALL(remove_if, items, is_odd{});
  WEFT_CALL(partition, items, is_odd{});
  WEFT_CALL(stable_partition, items, is_odd{});
  WEFT_CALL(unique, keys);
  WEFT_CALL(unique_by_key, keys, items);
  WEFT_CALL(transform_and_reduce, items, items, call_parts::double_and_square{}, 0);
  const auto sizes = data.sizes();
  WEFT_CALL(sizes_to_offsets, sizes.first(sizes.size() - 1), sizes);
  return calls;
}

using ResultPage = policy_test<weft::gpu_policy>;

TEST_F(ResultPage, ACallThatGetsNoneLeavesItsInputWhole) {
  call_data data(policy(), 20011);
  for (const auto& call : waiting_calls_in_place(data)) {
    SCOPED_TRACE(call.name);
    data.refill(policy(), 1);
    call.make(policy());
    const auto expected = data.contents();

    data.refill(policy(), 1);
    const auto before = data.contents();
    {
      const page_shortage shortage;
      EXPECT_THROW(call.make(policy()), std::bad_alloc);
    }
    EXPECT_TRUE(same_bits(data.contents(), before));
    call.make(policy());
    EXPECT_TRUE(same_bits(data.contents(), expected));
  }
}

}  // namespace
}  // namespace weft_test

#ifndef __CUDA_ARCH__  // nvcc would compile these for the GPU too
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  const auto multiple = static_cast<std::size_t>(alignment);
  const bool is_refused = weft_test::pages_are_refused && multiple == weft_test::page_bytes;
  void* block = is_refused ? nullptr : std::aligned_alloc(multiple, bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

[[gnu::noinline]] void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }
#endif
