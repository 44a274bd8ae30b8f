// Copies, integral images and the first step of connected components, on the host.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/image/jobs.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/host/chunks.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {
namespace host {

template <host_policy Policy, class Body>
void for_each_image_tile(const Policy& policy, const image_tiling& tiles, const Body& body) {
  host::run(policy, chunks(tiles.count(), 1), [&](chunk piece) {
    for (std::int64_t index = piece.begin; index < piece.end; ++index) body(tiles[index]);
  });
}

template <class Body>
void for_each_place(const image_tile& tile, const Body& body) {
  for (int row = 0; row < tile.rows; ++row) {
    for (int col = 0; col < tile.cols; ++col) body(tile.corner.moved(row, col));
  }
}

}  // namespace host

template <host_policy Policy, class Source, class Out, int Channels>
void map_pixels(const Policy& policy, const Source& in, const image_ref<Out, Channels>& out) {
  host::for_each_image_tile(policy, {out.shape, 16, 1024}, [&](const image_tile& tile) {
    // A store of bytes could change the originals, for all that the compiler knows.
    const Source source = in;
    const auto target = out;
    host::for_each_place(tile, [&](image_place place) { target.set(place, source.at(host::accessor{}, place)); });
  });
}

// Bands of rows run in parallel. Each starts from the sums of the columns above it.
template <host_policy Policy, class Source, class Out, int Channels>
void integrate(const Policy& policy, const Source& in, const image_ref<Out, Channels>& out) {
  using Sums = pixel<integral_sum_t<Out>, Channels>;
  constexpr int band_rows = 128;
  const image_tiling bands(in.shape, band_rows, in.shape.cols);
  const std::int64_t per_image = ceil_div(in.shape.rows, band_rows);
  const auto storage = detail::scratch<Sums>(policy, bands.count() * in.shape.cols);
  const auto column_sums = [&](image_place place) -> Sums& {
    return storage.data()[(place.image * per_image + place.row / band_rows) * in.shape.cols + place.col];
  };
  const auto add = [](Sums& sums, const auto& value) {
    for (int c = 0; c < Channels; ++c) sums[c] += static_cast<integral_sum_t<Out>>(value[c]);
  };

  host::for_each_image_tile(policy, bands, [&](const image_tile& band) {
    host::for_each_place({band.corner, 1, band.cols}, [&](image_place place) { column_sums(place) = {}; });
    if (band.corner.row == 0) return;
    host::for_each_place({band.corner.moved(-band_rows, 0), band_rows, band.cols}, [&](image_place place) {
      add(column_sums(place.moved(band_rows, 0)), in.at(host::accessor{}, place));
    });
  });
  host::for_each_image_tile(policy, {in.shape, in.shape.rows, 256}, [&](const image_tile& strip) {
    for (int row = band_rows; row < strip.rows; row += band_rows) {
      host::for_each_place({strip.corner.moved(row, 0), 1, strip.cols}, [&](image_place place) {
        add(column_sums(place), column_sums(place.moved(-band_rows, 0)));
      });
    }
  });
  host::for_each_image_tile(policy, bands, [&](const image_tile& band) {
    Sums total{};
    host::for_each_place(band, [&](image_place place) {
      if (place.col == 0) total = {};
      add(column_sums(place), in.at(host::accessor{}, place));
      add(total, column_sums(place));
      out.set(place, detail::make_pixel<pixel<Out, Channels>>([&](int c) { return static_cast<Out>(total[c]); }));
    });
  });
}

template <host_policy Policy, class Source>
void label_tiles(const Policy& policy, const Source& in, const packed_pictures& out) {
  const image_tiling tiles(out.shape, packed_pictures::tile_rows, packed_pictures::tile_words);
  host::for_each_image_tile(policy, tiles, [&](const image_tile& tile) {
    host::for_each_place(tile, [&](image_place place) {
      const std::uint32_t index = out.index_of(place);
      out.bits[index] = detail::pack_word(host::accessor{}, in, place);
      const packed_word word = out.word(index);
      out.inner_runs[index] = (1U << word.run_count()) - 1;
      for (int run = 0; run < word.run_count(); ++run) out.forest.parent(word.node(run)) = word.node(run);
      const auto word_at = [&](int rows, int cols) {
        const image_place other = place.moved(rows, cols);
        const bool is_in_tile =
            image_shape{1, tile.rows, tile.cols}.contains(other.row - tile.corner.row, other.col - tile.corner.col);
        return is_in_tile ? out.word(out.index_of(other)) : packed_word{};
      };
      out.forest.join(word, packed_pictures::words_before(word_at), out.joins_diagonals);
    });
  });
}

}  // namespace weft::detail
