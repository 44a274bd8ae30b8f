// Start-up and the first product of matrices, each time in a new process of first_gemm, which lies beside this program.
#include <benchmark/benchmark.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "support/cases.hpp"

namespace weft_bench {
namespace {

double seconds_for(std::string library, std::string side) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("first_gemm");
  const std::array<char*, 4> arguments{program.data(), library.data(), side.data(), nullptr};
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("cannot open a pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  int status = posix_spawn(&child, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (status == 0) waitpid(child, &status, 0);
  std::array<char, 64> text{};
  const bool answered = read(ends[0], text.data(), text.size() - 1) > 0;
  close(ends[0]);
  if (status != 0 || !answered) throw std::runtime_error(program + " failed");
  return std::stod(text.data());
}

double median_seconds_for(const std::string& library, const std::string& side) {
  std::array<double, 3> seconds{};
  std::ranges::generate(seconds, [&] { return seconds_for(library, side); });
  std::ranges::sort(seconds);
  return seconds[1];
}

void time_start_up(benchmark::State& state, const std::string& side) {
  while (state.KeepRunning()) {
    state.SetIterationTime(median_seconds_for("weft", side));
    state.counters["peer_us"] = median_seconds_for("cublas", side) * 1e6;
  }
  state.SetLabel("cuBLAS");
}

}  // namespace

void add_start_up_case() {
  for (const std::string side : {"64", "256", "4096"}) {
    benchmark::RegisterBenchmark(("start-up/first gemm, " + side + "³ float").c_str(), time_start_up, side)
        ->UseManualTime()
        ->Iterations(1)
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace weft_bench
