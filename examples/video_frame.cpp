// Encodes a picture as an NV12 frame, and prepares that for a neural network in one kernel: RGB, resized, normalised,
// planar. It writes the planes side by side. Without files, it draws a picture and writes video_frame.png. usage:
// video_frame [IN.png|IN.jpg OUT.png|OUT.jpg]
#include "video_frame.hpp"

#include <cstdint>
#include <exception>
#include <iostream>
#include <string>
#include <weft/image.hpp>
#include <weft/matrix.hpp>

#include "best_policy.hpp"
#include "picture_file.hpp"

int main(int argc, char** argv) try {
  if (argc != 1 && argc != 3) {
    std::cerr << "usage: video_frame [IN.png|IN.jpg OUT.png|OUT.jpg]\n";
    return 2;
  }
  const picture_file::picture given = argc == 3 ? picture_file::read(argv[1]) : picture_file::test_card();
  const std::string path = argc == 3 ? argv[2] : "video_frame.png";
  return run_on_best_policy([&](const auto& ex) {
    namespace image = weft::image;
    namespace color = image::color;
    constexpr std::int64_t side = 224;
    const auto original = weft::make_matrix<picture_file::rgb>(ex, given.rows(), given.cols(), given);
    auto luma = weft::make_matrix<std::uint8_t>(ex, given.rows(), given.cols());
    auto chroma = weft::make_matrix<image::pixel<std::uint8_t, 2>>(ex, (given.rows() + 1) / 2, (given.cols() + 1) / 2);
    image::to_nv12(ex, image::views::convert_color(original, color::rgb, color::bt709), luma, chroma);

    auto tensor = weft::make_matrix<float>(ex, 3 * side, side);
    video::preprocess(ex, luma, chroma, image::batch(tensor, 3));

    const auto summary = image::statistics(ex, image::planar<3>(image::batch(tensor, 3)));
    auto shown = weft::make_matrix<picture_file::rgb>(ex, side, 3 * side);
    for (int c = 0; c < 3; ++c) {
      std::cout << "Plane " << c << " has mean " << summary[c].mean << " and deviation " << summary[c].deviation
                << ".\n";
      const auto levels =
          image::views::scale<std::uint8_t>(image::views::crop(tensor, {c * side, 0, side, side}), 48, 128);
      image::convert_color(ex, levels, image::views::crop(shown, {0, c * side, side, side}), color::gray, color::rgb);
    }
    picture_file::write(path, shown);
    std::cout << "Wrote " << path << ".\n";
    return 0;
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
