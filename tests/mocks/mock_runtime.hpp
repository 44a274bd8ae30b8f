// A CUDA runtime with two GPUs, whose memory is the host's. Queued work runs only when something waits for it.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <map>

namespace weft_test::mock {

struct machine {
  int current = 0;
  bool has_pools = true;
  bool reaches_pageable_memory = false;
  bool is_stuck = false;        // streams never finish
  int misuses = 0;              // of handles that a reset has ended, and of memory from the wrong GPU
  std::map<void*, int> blocks;  // each with its GPU
};

extern machine state;

void queue(cudaStream_t stream, std::function<void()> work);

// As cudaDeviceReset does, except that pools end too.
void reset_gpus();

}  // namespace weft_test::mock
