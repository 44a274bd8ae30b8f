// One collective call, as a series of steps. A step is local work, after which either all ranks go on or all throw. So
// whatever can throw, allocations too, must be inside a step, and a call must end with `step` or `all_gather`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <weft/detail/transform/map.hpp>
#include <weft/distributed/container.hpp>
#include <weft/distributed/policy.hpp>

namespace weft::detail {

template <class T, execution_policy Policy>
using scratch_t = buffer<T, typename Policy::memory_type>;

template <class T, class Memory>
counted_range<T*> range_over(const buffer<T, Memory>& storage) {
  return {storage.data(), std::ssize(storage)};
}

template <execution_policy Policy>
class collective : public checks<Policy> {
 public:
  collective(const distributed_policy<Policy>& all, const char* call)
      : checks<Policy>(all.local(), call), communicator_(communicator_state_of(all)) {
    for (const char letter : std::string_view(call)) require_same_on_all_ranks(letter);
  }

  [[nodiscard]] int rank() const { return communicator_.rank; }
  [[nodiscard]] int ranks() const { return communicator_.ranks; }

  // Hashes `value` into the fingerprint, which the ranks compare at the end of the step.
  void require_same_on_all_ranks(std::int64_t value) { fingerprint_ = fnv_mix(fingerprint_, value); }

  void require_same_on_all_ranks(const char* name, const shards& sharding) {
    if (sharding.ranks() != ranks())
      reject({this->call(), name}, "has ", sharding.ranks(), " shards for ", ranks(), " ranks");
    for (int peer = 0; peer < ranks(); ++peer) require_same_on_all_ranks(sharding.size(peer));
  }

  // Checks a distributed container, and returns this rank's part.
  template <class Whole>
  auto& shard(const char* name, Whole& whole) {
    const argument argument_name{this->call(), name};
    auto& local = whole.local();
    require_same_on_all_ranks(name, whole.shards());
    require_same_on_all_ranks(whole.cols());
    require_same_on_all_ranks(sizeof(typename Whole::value_type));
    if (whole.rank() != rank())
      reject(argument_name, "is the part of rank ", whole.rank(), ", but this is rank ", rank());
    if (detail::rows_of(local) != whole.shards().size(rank())) {
      reject(argument_name, "has a local part of ", detail::rows_of(local), ", but its shard has ",
             whole.shards().size(rank()));
    }
    if constexpr (matrix_shard<std::remove_cvref_t<decltype(local)>>) {
      if (local.layout() != layout::row_major) reject(argument_name, "has a local part that is not row-major");
    }
    return local;
  }

  // Checks a distributed container that must have the shards `partner`, and returns this rank's part.
  template <class Whole>
  auto& shard(const char* name, Whole& whole, const char* partner_name, const shards& partner) {
    auto& local = shard(name, whole);
    for (int peer = 0; peer < ranks(); ++peer) {
      if (whole.shards().size(peer) != partner.size(peer)) {
        reject({this->call(), name}, "has ", whole.shards().size(peer), " on rank ", peer, ", but `", partner_name,
               "` has ", partner.size(peer), "; weft::copy changes how data is sharded");
      }
    }
    return local;
  }

  // Runs `work` and waits for the local policy. If that throws on any rank, this throws on all.
  void step(const auto& work) {
    rank_status mine;
    run_and_share_status(mine, work);
  }

  // A step in which `make()` returns a contiguous range that is equally long on every rank. Returns those of all ranks,
  // concatenated. A range that fits in the status needs no message of its own.
  template <class Make>
  auto all_gather_ranges(const Make& make) {
    using Range = std::invoke_result_t<Make>;
    using T = range_value_t<Range>;
    Range part;
    host_vector<T> parts;
    rank_status mine;
    run_and_share_status(mine, [&] {
      part = make();
      require_same_on_all_ranks(static_cast<std::int64_t>(part.size() * sizeof(T)));
      parts.resize(part.size() * ranks(), no_init);
      if (part.size() * sizeof(T) <= mine.payload.size())
        detail::copy_bytes(seq, mine.payload.data(), part.data(), part.size() * sizeof(T));
    });
    const auto bytes = std::as_bytes(std::span(part.data(), part.size()));
    auto* all = reinterpret_cast<std::byte*>(parts.data());
    if (bytes.size() > mine.payload.size()) {
      communicator_.all_gather(bytes, all);
    } else {
      for (int peer = 0; peer < ranks(); ++peer)
        detail::copy_bytes(seq, all + peer * bytes.size(), communicator_.statuses[peer].payload.data(), bytes.size());
    }
    return parts;
  }

  // A step that returns the value of `make()` from every rank.
  template <class Make>
  auto all_gather(const Make& make) {
    return all_gather_ranges([&] { return host_vector<std::invoke_result_t<Make>>{make()}; });
  }

  // A step in which `prepare(plan)` also says what to send and receive, followed by that exchange. The next step
  // reports a failure of the exchange. A failure of the communicator itself is thrown at once, since it could carry no
  // status.
  void exchange(const auto& prepare) {
    communicator_.plan.clear();
    step([&] { prepare(communicator_.plan); });
    try {
      communicator_.exchange(this->policy(), communicator_.plan.sends(), communicator_.plan.receives());
    } catch (const distributed_error&) {
      throw;
    } catch (...) {
      failure_.attempt([] { throw; });
    }
  }

  // Storing a result takes one more step, so either all ranks must give `into` or none.
  void require_same_result(const auto&... options) {
    require_same_on_all_ranks(is_stored<decltype(this->result(options...))>);
    static_cast<void>(this->result(options...));
  }

  // Returns or stores a value that every rank already has.
  template <class T, destination Result>
  auto deliver(const T& value, const Result& result) {
    if constexpr (is_stored<Result>) {
      step([&] { detail::front(this->policy(), repeat_view<T>{value}, this->template result_for<T>(result)); });
    } else {
      return detail::deliver_value(result, value);
    }
  }

 private:
  void run_and_share_status(rank_status& mine, const auto& work) {
    failure_.attempt([&] {
      work();
      this->policy().synchronize();
    });
    mine.fingerprint = fingerprint_;
    mine.set_failure(failure_);
    communicator_.all_gather(std::as_bytes(std::span(&mine, 1)),
                             reinterpret_cast<std::byte*>(communicator_.statuses.data()));
    failure_.rethrow();
    detail::check_statuses(this->call(), communicator_.statuses);
  }

  communicator_state<Policy>& communicator_;
  std::uint64_t fingerprint_ = 0;
  deferred_exception failure_;
};

}  // namespace weft::detail
