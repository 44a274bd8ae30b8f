// Writes a picture beside its Gaussian blur and its median. Without files, it draws one and writes blur.png.
// usage: blur [IN.png|IN.jpg OUT.png|OUT.jpg]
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
    std::cerr << "usage: blur [IN.png|IN.jpg OUT.png|OUT.jpg]\n";
    return 2;
  }
  const picture_file::picture given = argc == 3 ? picture_file::read(argv[1]) : picture_file::test_card();
  const std::string path = argc == 3 ? argv[2] : "blur.png";
  return run_on_best_policy([&](const auto& ex) {
    namespace image = weft::image;
    const std::int64_t rows = given.rows();
    const std::int64_t cols = given.cols();
    const auto original = weft::make_matrix<picture_file::rgb>(ex, rows, cols, given);
    auto all = weft::make_matrix<picture_file::rgb>(ex, rows, 3 * cols);
    const auto panel = [&](int k) { return image::views::crop(all, {0, k * cols, rows, cols}); };

    image::copy(ex, original, panel(0));
    image::gaussian(ex, original, panel(1), 6, 2.0, weft::border::mirror);
    image::median(ex, original, panel(2), 2);

    picture_file::write(path, all);
    std::cout << "Wrote " << path << ".\n";
    return 0;
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
