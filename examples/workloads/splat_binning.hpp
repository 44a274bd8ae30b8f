// The first half of drawing Gaussian splats: for each tile of the screen, list the splats that touch it, nearest first.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>
#include <weft/random.hpp>
#include <weft/search.hpp>
#include <weft/segments.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/vector.hpp>
#include <weft/views.hpp>

namespace splat_binning {

// 1920 x 1088 pixels, in tiles of 16 x 16.
inline constexpr int columns = 120;
inline constexpr int rows = 68;
inline constexpr int tiles = columns * rows;
inline constexpr int key_bits = 13 + 32;

// Lengths are in tiles, and the centre is on the screen.
struct alignas(16) splat {
  float x;
  float y;
  float radius;
  float depth;
};

// The tiles that a splat touches.
class footprint {
 public:
  WEFT_HOST_DEVICE explicit footprint(const splat& s)
      : left_(static_cast<int>(fmaxf(s.x - s.radius, 0))),
        top_(static_cast<int>(fmaxf(s.y - s.radius, 0))),
        width_(static_cast<int>(fminf(s.x + s.radius, columns - 1)) - left_ + 1),
        height_(static_cast<int>(fminf(s.y + s.radius, rows - 1)) - top_ + 1) {}

  [[nodiscard]] WEFT_HOST_DEVICE int size() const { return width_ * height_; }
  WEFT_HOST_DEVICE int operator[](int k) const { return (top_ + k / width_) * columns + left_ + k % width_; }

 private:
  int left_;
  int top_;
  int width_;
  int height_;
};

// Positive floats are in the order of their bits.
WEFT_HOST_DEVICE inline std::uint64_t key_of(int tile, float depth) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &depth, sizeof(bits));
  return static_cast<std::uint64_t>(tile) << 32 | bits;
}

// Tile t's splats go to `lists`, from `starts[t]` up to `starts[t + 1]`. Only the policy ever knows their total.
template <class Policy, class Splats, class Lists, class Starts>
void run(const Policy& ex, const Splats& splats, Lists& lists, Starts& starts) {
  namespace views = weft::views;
  auto offsets = weft::make_vector<std::uint32_t>(ex, splats.size() + 1, weft::no_init);
  auto keys = weft::make_vector<std::uint64_t>(ex, lists.size(), weft::no_init);
  auto hits = weft::make_scalar<std::int64_t>(ex);

  const auto tiles_touched = [] WEFT_HOST_DEVICE(const splat& s) { return footprint(s).size(); };
  weft::sizes_to_offsets(ex, views::transform(splats, tiles_touched), offsets, weft::into(hits));

  const auto numbered = views::zip(splats, views::iota(static_cast<std::uint32_t>(splats.size())));
  weft::expand(ex, numbered, offsets, views::zip(keys, lists),
               [] WEFT_HOST_DEVICE(const weft::tuple<splat, std::uint32_t>& item, std::int64_t k) {
                 const auto& [s, number] = item;
                 return weft::tuple(key_of(footprint(s)[static_cast<int>(k)], s.depth), number);
               });

  weft::sort_by_key(ex, weft::first(keys, hits), lists, weft::bits{0, key_bits});

  const auto min_key = [] WEFT_HOST_DEVICE(int tile) { return key_of(tile, 0); };
  weft::lower_bound(ex, weft::first(keys, hits), views::transform(views::iota(tiles + 1), min_key), starts);
}

// Splats thicken towards the middle, and touch 6.7 tiles on average.
template <class Policy, class Splats>
void fill_scene(const Policy& ex, Splats& splats) {
  const auto draw = [&](std::uint64_t stream) {
    return weft::views::uniform(std::ssize(splats), weft::seed{1, stream});
  };
  weft::transform(ex, weft::views::zip(draw(0), draw(1), draw(2), draw(3), draw(4)), splats,
                  [] WEFT_HOST_DEVICE(const weft::tuple<float, float, float, float, float>& random) {
                    const auto [a, b, c, size, distance] = random;
                    return splat{(a + b) / 2 * (columns - 0.01F), c * (rows - 0.01F),
                                 0.1F + 2.285F * size * size * size, 0.2F + 100 * distance * distance};
                  });
}

inline std::vector<std::vector<std::uint32_t>> serially(const std::vector<splat>& splats) {
  std::vector<std::vector<std::uint32_t>> by_tile(tiles);
  for (std::uint32_t number = 0; number < splats.size(); ++number) {
    const footprint touched(splats[number]);
    for (int k = 0; k < touched.size(); ++k) by_tile[touched[k]].push_back(number);
  }
  for (auto& list : by_tile) std::ranges::stable_sort(list, {}, [&](auto number) { return splats[number].depth; });
  return by_tile;
}

// `launch(work)` must see to it that `work(ex)` runs.
template <class Policy, class Launch>
bool is_right(const Policy& ex, std::size_t count, Launch launch) {
  auto splats = weft::make_vector<splat>(ex, count);
  auto lists = weft::make_vector<std::uint32_t>(ex, 8 * count);
  auto starts = weft::make_vector<std::uint32_t>(ex, tiles + 1);
  fill_scene(ex, splats);
  launch([&](const Policy& on) { run(on, splats, lists, starts); });

  const std::vector<std::uint32_t> all = lists.to_host();
  const std::vector<std::uint32_t> borders = starts.to_host();
  std::vector<std::vector<std::uint32_t>> by_tile(tiles);
  for (int t = 0; t < tiles; ++t) by_tile[t].assign(all.begin() + borders[t], all.begin() + borders[t + 1]);
  return by_tile == serially(splats.to_host());
}

}  // namespace splat_binning
