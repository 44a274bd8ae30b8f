// Segmented sorts, beside the faster of CUB's two.
#include <weft/sort/segmented.hpp>

#include "support/keys.cuh"
#include "support/segmented_sort_peer.cuh"

namespace weft_bench {
namespace {

template <class Key>
comparison segmented_comparison(const segments& given, spread kind = spread::uniform) {
  const auto input = make_keys<Key>(given.items, kind);
  const array<Key> keys(given.items);
  const array<Key> expected(given.items);
  const action ours = [=] {
    given.with_offsets([&](const auto& offsets) { weft::segmented_sort(weft::gpu, keys, offsets, std::greater<>{}); });
  };
  const auto peers = cub_descending_sorts(keys, expected, given.offsets);
  const auto agree = [=] {
    peers.front()();
    ours();
    return nearly_equal(keys, expected);
  };
  return {ours, peers, agree, [=] { weft::copy(weft::gpu, input, keys); }, keys.bytes()};
}

}  // namespace

void add_segmented_sort_cases() {
  for (const std::int32_t length : {8, 31, 101, 256, 3001, 1 << 14, 100003, 1 << 24}) {
    add_case({"sort-segments/" + (length <= 256 ? std::to_string(length) : size_name(length)), "CUB"},
             [=] { return segmented_comparison<std::uint32_t>(segments({1 << 26, length})); });
  }
  add_to_sweep({"Segmented sorts", "segmented_sort", 60}, [](draws& random) {
    return random.with_one_of<std::uint32_t, double>([&]<class Key>(Key /*zero*/) {
      const auto shape = segment_shape::draw(random);
      const spread kind = draw_spread(random);
      return drawn_case{type_name<Key>() + ", " + shape.name() + ", " + name_of(kind),
                        [=] { return segmented_comparison<Key>(segments(shape), kind); }};
    });
  });
}

}  // namespace weft_bench
