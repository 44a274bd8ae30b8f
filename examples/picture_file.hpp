// Reads and writes PNG and JPEG files through stb, and draws a picture for when there is no file.
#pragma once

#include <libexif/exif-data.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <weft/image.hpp>
#include <weft/matrix.hpp>

namespace picture_file {

using rgb = weft::image::pixel<std::uint8_t, 3>;
using rgba = weft::image::pixel<std::uint8_t, 4>;
using picture = weft::host_matrix<rgb>;

struct on_white {
  WEFT_HOST_DEVICE rgb operator()(const rgba& value) const {
    const auto mix = [&](int c) { return static_cast<std::uint8_t>(255 - ((255 - value[c]) * value[3] + 127) / 255); };
    return {{mix(0), mix(1), mix(2)}};
  }
};

// Cameras store the sensor's pixels, and one of Exif's eight orientations that says how to show them.
inline int orientation_of(const std::string& path) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new_from_file(path.c_str()), exif_data_unref);
  const ExifEntry* entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

inline picture upright(const picture& stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const auto right = static_cast<double>(stored.cols() - 1);
  const auto bottom = static_cast<double>(stored.rows() - 1);
  const weft::image::affine_matrix from_2_to_8[] = {
      {-1, 0, right, 0, 1, 0},  {-1, 0, right, 0, -1, bottom}, {1, 0, 0, 0, -1, bottom}, {0, 1, 0, 1, 0, 0},
      {0, -1, bottom, 1, 0, 0}, {0, -1, bottom, -1, 0, right}, {0, 1, 0, -1, 0, right}};
  picture shown = orientation < 5 ? picture(stored.rows(), stored.cols()) : picture(stored.cols(), stored.rows());
  weft::image::warp_affine(weft::seq, stored, shown, from_2_to_8[orientation - 2], weft::image::nearest);
  return shown;
}

// Any depth and any palette become 8-bit RGB, transparent parts become white, and a JPEG is turned upright.
inline picture read(const std::string& path) {
  const auto close = [](std::FILE* open) { static_cast<void>(std::fclose(open)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  int cols = 0;
  int rows = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> bytes(stbi_load_from_file(file.get(), &cols, &rows, nullptr, 4),
                                                        stbi_image_free);
  if (!bytes) throw std::runtime_error("cannot read " + path + " as a PNG or JPEG picture: " + stbi_failure_reason());
  picture opaque(rows, cols);
  weft::image::transform(weft::seq,
                         weft::image::pitched(reinterpret_cast<rgba*>(bytes.get()), rows, cols, std::int64_t{4} * cols),
                         opaque, on_white{});
  return upright(opaque, orientation_of(path));
}

// The name's extension chooses the format.
inline void write(const std::string& path, const picture& pixels) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const bool is_png = extension == ".png";
  if (!is_png && extension != ".jpg" && extension != ".jpeg")
    throw std::runtime_error("cannot write " + path + ": its name must end in .png or .jpg");
  if (pixels.size() > 1 << 28 || (!is_png && std::max(pixels.rows(), pixels.cols()) > UINT16_MAX))
    throw std::runtime_error("cannot write " + path + ": the picture is too large for that format");

  std::string bytes;
  const auto append = [](void* to, void* more, int count) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(more), count);
  };
  const auto rows = static_cast<int>(pixels.rows());
  const auto cols = static_cast<int>(pixels.cols());
  constexpr int quality = 90;
  if ((is_png ? stbi_write_png_to_func(append, &bytes, cols, rows, 3, pixels.data(), 0)
              : stbi_write_jpg_to_func(append, &bytes, cols, rows, 3, pixels.data(), quality)) == 0)
    throw std::runtime_error("cannot encode " + path);
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes).flush()) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

// Coloured rings, of which one pixel in twelve is a speck of black or white.
inline picture test_card() {
  constexpr int side = 240;
  picture card(side, side);
  for (unsigned i = 0, random = 1; i < card.size(); ++i) {
    random = random * 1664525 + 1013904223;
    const unsigned row = i / side;
    const float radius = std::hypot(static_cast<float>(i % side) - 100, static_cast<float>(row) - 110);
    const bool is_bright = std::cos(radius * radius / 600) > 0;
    card.data()[i] = {{static_cast<std::uint8_t>(radius), 170, static_cast<std::uint8_t>(is_bright ? 240 : 110)}};
    if (random >> 16 < 65536 / 12) card.data()[i] = {{0, 0, static_cast<std::uint8_t>((random >> 16) % 2 * 255)}};
  }
  weft::image::convert_color(weft::seq, card, card, weft::image::color::hsv, weft::image::color::rgb);
  return card;
}

}  // namespace picture_file
