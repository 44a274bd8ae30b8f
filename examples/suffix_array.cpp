// Builds the suffix array of a file, verifies it, and prints the longest run of bytes that occurs twice.
#include "suffix_array.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "best_policy.hpp"

namespace {

using text_view = std::span<const std::uint8_t>;

// Each suffix's place in the array, counted from 1, with 0 for the empty suffix. Throws unless the array is right:
// it must be a permutation in which neighbours are ordered by their first byte, and then by the places of their rests
// (Burkhardt and Kärkkäinen).
std::vector<position> verified_places(text_view text, const std::vector<position>& suffixes) {
  std::vector<position> places(text.size() + 1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (suffixes[i] >= text.size() || places[suffixes[i]] != 0) throw std::logic_error("a suffix is missing");
    places[suffixes[i]] = static_cast<position>(i + 1);
  }
  const auto key = [&](std::size_t suffix) { return std::pair(text[suffix], places[suffix + 1]); };
  if (!std::ranges::is_sorted(suffixes, {}, key)) throw std::logic_error("the suffixes are out of order");
  return places;
}

struct repeat {
  std::size_t length = 0;
  std::size_t first = 0;
  std::size_t second = 0;
};

// Kasai's method: dropping a suffix's first byte shortens the match with its predecessor by at most one.
repeat longest_repeat(text_view text, const std::vector<position>& suffixes, const std::vector<position>& places) {
  repeat longest;
  std::size_t length = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (places[i] == 1) {
      length = 0;
      continue;
    }
    const std::size_t j = suffixes[places[i] - 2];
    while (std::max(i, j) + length < text.size() && text[i + length] == text[j + length]) ++length;
    if (length > longest.length) longest = {length, std::min(i, j), std::max(i, j)};
    if (length > 0) --length;
  }
  return longest;
}

// The file's bytes must not steer the terminal.
std::string escaped(text_view bytes) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string shown;
  for (const std::uint8_t byte : bytes) {
    if (byte == '\n') {
      shown += "\\n";
    } else if (byte == '"' || byte == '\\') {
      shown += {'\\', static_cast<char>(byte)};
    } else if (byte < ' ' || byte > '~') {
      shown += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    } else {
      shown += static_cast<char>(byte);
    }
  }
  return shown;
}

std::vector<std::uint8_t> read_file(const std::filesystem::path& path) {
  const auto refusal = [&](const std::string& why) {
    return std::runtime_error("cannot use " + path.string() + ": " + why);
  };
  std::error_code failure;
  const bool regular = std::filesystem::is_regular_file(path, failure);
  if (failure) throw refusal(failure.message());
  if (!regular) throw refusal("it is not a regular file");
  const std::uintmax_t size = std::filesystem::file_size(path);
  if (size == 0) throw refusal("the file is empty");
  if (size > std::numeric_limits<position>::max()) throw refusal("the file must be smaller than 4 GiB");
  std::vector<std::uint8_t> text(size);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(text.data()), static_cast<std::streamsize>(size))) {
    throw refusal(std::generic_category().message(errno));
  }
  return text;
}

void describe(text_view text, const repeat& longest) {
  constexpr std::size_t max_shown = 200;
  if (longest.length == 0) {
    std::cout << "No byte occurs twice.\n";
    return;
  }
  std::cout << "Longest repeat: " << longest.length << " bytes, at offsets " << longest.first << " and "
            << longest.second << ":\n\"" << escaped(text.subspan(longest.first, std::min(longest.length, max_shown)))
            << '"' << (longest.length > max_shown ? "...\n" : "\n");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: suffix_array FILE\n";
    return 2;
  }
  const std::vector<std::uint8_t> text = read_file(argv[1]);
  return run_on_best_policy([&](const auto& policy) {
    policy.synchronize();  // keeps CUDA's start-up out of the time
    const auto start = std::chrono::steady_clock::now();
    const std::vector<position> suffixes = build_suffix_array(policy, weft::make_vector(policy, text)).to_host();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    const std::vector<position> places = verified_places(text, suffixes);
    std::cout << "Suffix array of " << text.size() << " bytes: built in " << time.count() << " ms, and verified.\n";
    describe(text, longest_repeat(text, suffixes, places));
    return 0;
  });
} catch (const std::exception& error) {
  std::cerr << "suffix_array: " << error.what() << '\n';
  return 1;
}
