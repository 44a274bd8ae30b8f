// Host threads that run one task at a time, side by side.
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
    for (int member = 0; member < size; ++member) {
      threads_.emplace_back([this, member](const std::stop_token& stop) { serve(stop, member); });
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(threads_.size()); }

  // Each member calls `task(member)`, while the caller does `meanwhile()`. Waits for all of them, and passes on the
  // first exception.
  void run(const std::function<void(int)>& task, const std::function<void()>& meanwhile = [] {}) {
    std::unique_lock lock(mutex_);
    task_ = &task;
    busy_ = size();
    ++round_;
    changed_.notify_all();
    attempt(lock, meanwhile);
    finished_.wait(lock, [&] { return busy_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void serve(const std::stop_token& stop, int member) {
    std::unique_lock lock(mutex_);
    for (std::int64_t served = 0; changed_.wait(lock, stop, [&] { return round_ > served; }); ++served) {
      attempt(lock, [&] { (*task_)(member); });
      if (--busy_ == 0) finished_.notify_one();
    }
  }

  void attempt(std::unique_lock<std::mutex>& lock, const auto& work) {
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
  std::int64_t round_ = 0;
  int busy_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  // last, so that they end before what they use
};

}  // namespace weft::detail
