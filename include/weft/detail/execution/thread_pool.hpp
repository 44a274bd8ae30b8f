// A fixed pool of host threads, all of which run each task.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

namespace weft::detail {

class thread_pool {
 public:
  explicit thread_pool(int size) {
    for (int thread = 0; thread < size; ++thread) {
      threads_.emplace_back([this, thread](const std::stop_token& stop) { work_loop(stop, thread); });
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(threads_.size()); }

  // Each thread calls `task(thread)` with its index, while the caller runs `meanwhile()`. Waits for all of them, and
  // rethrows the first exception.
  void run(const std::function<void(int)>& task, const std::function<void()>& meanwhile = [] {}) {
    std::unique_lock lock(mutex_);
    task_ = &task;
    busy_ = size();
    ++generation_;
    changed_.notify_all();
    run_unlocked(lock, meanwhile);
    finished_.wait(lock, [&] { return busy_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void work_loop(const std::stop_token& stop, int thread) {
    std::unique_lock lock(mutex_);
    for (std::int64_t done = 0; changed_.wait(lock, stop, [&] { return generation_ > done; }); ++done) {
      run_unlocked(lock, [&] { (*task_)(thread); });
      if (--busy_ == 0) finished_.notify_one();
    }
  }

  void run_unlocked(std::unique_lock<std::mutex>& lock, const auto& work) {
    lock.unlock();
    try {
      work();
      lock.lock();
    } catch (...) {
      lock.lock();
      if (!failure_) failure_ = std::current_exception();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::condition_variable finished_;
  const std::function<void(int)>* task_ = nullptr;
  std::int64_t generation_ = 0;
  int busy_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  // last, so that they are joined before the other members are destroyed
};

}  // namespace weft::detail
