// Carries the faults that kernels find to the host. Each stream has a slot, which a call without faults never touches.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <utility>
#include <vector>
#include <weft/detail/core/fault.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/cuda/runtime/context.hpp>
#include <weft/detail/cuda/runtime/streams.hpp>

namespace weft::detail {

class fault_channel {
 public:
  WEFT_DETAIL_PER_PROCESS static fault_channel& instance() {
    static auto& channel = *new fault_channel;  // never destroyed: global objects may use it at exit
    return channel;
  }

  // Returns the slot of a stream of the current context. An empty key stands for the graphs that users capture
  // themselves: weft cannot tell where those run, so a wait for any stream reports their faults.
  [[gnu::noinline]] fault_slot* slot_for(const stream_key& stream) {
    const context current = context::current();
    const std::lock_guard lock(mutex_);
    for (const entry& each : entries_) {
      if (each.use == slot_use::stream && each.stream == stream && each.owner == current) return each.slot;
    }
    return acquire(current, slot_use::stream, stream);
  }

  // Reserves a slot for one graph, until `release`.
  [[gnu::cold, gnu::noinline]] fault_slot* slot_for_graph() {
    const context current = context::current();
    const std::lock_guard lock(mutex_);
    return acquire(current, slot_use::graph, {});
  }

  // A graph's faults belong to the stream that replayed it last.
  void assign(const fault_slot* slot, const stream_key& stream) {
    const std::lock_guard lock(mutex_);
    graph_entry(slot).stream = stream;
  }

  void release(const fault_slot* slot) noexcept {
    const std::lock_guard lock(mutex_);
    graph_entry(slot).use = slot_use::unused;
  }

  // Throws one fault that has been recorded on a stream, if there is any, and discards the stream's other faults.
  [[gnu::noinline]] void raise_pending(const stream_key& stream) {
    const std::lock_guard lock(mutex_);
    fault first{};
    bool has_fault = false;
    for (const entry& each : entries_) {
      if (!(each.stream == stream || each.stream.is_empty()) || !each.has_fault_record()) continue;
      if (!std::exchange(has_fault, true)) first = each.record->found;
      each.clear();
    }
    if (has_fault) raise_fault(first);
  }

 private:
  enum class slot_use : std::uint8_t { unused, stream, graph };

  struct entry {
    context owner;
    fault_slot* slot;
    fault_record* record;
    cudaStream_t copy_stream;  // a private stream, so that writing a slot waits for no other work
    slot_use use;
    stream_key stream;

    [[nodiscard]] bool has_fault_record() const {
      const std::uint64_t checksum = __atomic_load_n(&record->checksum, __ATOMIC_ACQUIRE);
      return checksum != 0 && checksum == record->found.checksum();
    }

    [[gnu::cold, gnu::noinline]] void clear() const {
      __atomic_store_n(&record->checksum, 0, __ATOMIC_RELEASE);
      const unsigned unclaimed = 0;
      if (owner.is_alive()) upload(&slot->is_claimed, &unclaimed, sizeof(unclaimed), copy_stream);
    }
  };

  static constexpr int slots_per_page = 64;

  struct alignas(4096) record_page {
    fault_record records[slots_per_page];
  };

  static void upload(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
    const relaxed_capture allows_waiting;
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream), "preparing to report faults");
    check(cudaStreamSynchronize(stream), "preparing to report faults");
  }

  entry& graph_entry(const fault_slot* slot) {
    std::size_t index = entries_.size() - 1;  // a later context may have the same addresses
    while (entries_[index].slot != slot || entries_[index].use != slot_use::graph) --index;
    return entries_[index];
  }

  [[gnu::cold, gnu::noinline]] fault_slot* acquire(const context& current, slot_use use, const stream_key& stream) {
    for (std::size_t index = 0;; ++index) {
      if (index == entries_.size()) add_page(current);
      entry& each = entries_[index];
      if (each.use != slot_use::unused || each.owner != current || each.has_fault_record()) continue;
      each.use = use;
      each.stream = stream;
      return each.slot;
    }
  }

  // Pages are never freed, since freeing them waits for the whole GPU.
  [[gnu::cold]] void add_page(const context& current) {
    const char* action = "preparing to report faults";
    const relaxed_capture allows_allocation;
    entries_.reserve(entries_.size() + slots_per_page);
    void* slots = nullptr;
    void* records = nullptr;
    cudaStream_t copy_stream = nullptr;
    check(cudaMalloc(&slots, slots_per_page * sizeof(fault_slot)), action);
    auto* page = new record_page{};
    check(cudaHostRegister(page, sizeof(*page), cudaHostRegisterPortable | cudaHostRegisterMapped), action);
    check(cudaHostGetDevicePointer(&records, page, 0), action);
    check(cudaStreamCreateWithFlags(&copy_stream, cudaStreamNonBlocking), action);

    fault_slot initial_slots[slots_per_page];
    for (int i = 0; i < slots_per_page; ++i) initial_slots[i] = {0, static_cast<fault_record*>(records) + i};
    upload(slots, initial_slots, sizeof(initial_slots), copy_stream);
    if (entries_.empty()) std::atexit([] { instance().print_pending(); });
    for (int i = 0; i < slots_per_page; ++i)
      entries_.push_back(
          {current, static_cast<fault_slot*>(slots) + i, page->records + i, copy_stream, slot_use::unused, {}});
  }

  // Runs at exit, when the kernel that will find a fault may still be queued.
  [[gnu::cold]] void print_pending() {
    constexpr int max_seconds_for_queued_work = 3;
    const std::lock_guard lock(mutex_);
    for (std::size_t page = 0; page < entries_.size(); page += slots_per_page) {
      const context& owner = entries_[page].owner;
      const bool is_repeat = page > 0 && owner == entries_[page - 1].owner;
      if (!is_repeat && owner.is_alive()) owner.wait_at_most(max_seconds_for_queued_work);
    }
    for (const entry& each : entries_) {
      try {
        if (each.has_fault_record()) raise_fault(each.record->found);
      } catch (const std::exception& error) {
        std::fprintf(stderr, "%s (found on the GPU, and no call waited for it)\n", error.what());
      }
    }
  }

  std::mutex mutex_;
  std::vector<entry> entries_;
};

// Waits for a stream, and throws any fault that its kernels found.
[[gnu::noinline]] inline void wait_for(cudaStream_t stream) {
  check(cudaStreamSynchronize(stream), "waiting for the GPU");
  fault_channel::instance().raise_pending(stream_key(stream));
}

}  // namespace weft::detail
