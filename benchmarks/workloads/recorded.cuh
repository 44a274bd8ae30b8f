// CUDA graphs for weft and for its peer in a comparison.
#pragma once

#include <memory>
#include <weft/graph.hpp>

#include "support/harness.cuh"

namespace weft_bench {

// Records `work(ex)`, and keeps it for the memory that it owns.
template <class Work>
action recorded(Work work) {
  const auto graph = std::make_shared<weft::graph>(weft::gpu, work);
  return [graph, work] { graph->replay(weft::gpu); };
}

// Room for whichever of a peer's CUB calls needs the most. `run(call)` makes `call(scratch, bytes)`.
class cub_scratch {
 public:
  explicit cub_scratch(std::int64_t bytes) : storage_(bytes) {}

  template <class Call>
  void run(const Call& call) const {
    std::size_t bytes = storage_.bytes();
    require(call(storage_.begin(), bytes));
  }

 private:
  array<char> storage_;
};

}  // namespace weft_bench
