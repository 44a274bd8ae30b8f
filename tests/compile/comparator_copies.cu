// A long comparator builds quickly only if it is copied to few places. Each copy of this one leaves a mark in the PTX.
#include <span>
#include <weft/reduce.hpp>
#include <weft/search.hpp>
#include <weft/sets.hpp>
#include <weft/sort.hpp>

template <int Call>
struct marked_less {
  __device__ bool operator()(int a, int b) const {
    asm volatile("// copy for call %0;" : : "n"(Call));
    return a < b;
  }
};

void compare_in_every_way(std::span<int> keys, std::span<int> others, std::span<int> out, std::span<char> bytes) {
  weft::sort(weft::gpu, keys, marked_less<1>{});
  weft::segmented_sort(weft::gpu, keys, others, marked_less<2>{});
  weft::merge(weft::gpu, keys, others, out, marked_less<3>{});
  weft::set_union(weft::gpu, keys, others, out, marked_less<4>{});
  weft::top_k(weft::gpu, keys, others, out, marked_less<5>{});
  weft::is_sorted(weft::gpu, keys, marked_less<6>{});
  weft::lower_bound(weft::gpu, keys, others, out, marked_less<7>{});
  weft::min_element(weft::gpu, keys, marked_less<8>{});
  weft::max_element(weft::gpu, bytes, marked_less<9>{});
}
