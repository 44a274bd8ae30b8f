// One distributed call, as a series of steps. Each step is local work, after which either all ranks go on or all throw.
// So whatever can throw, allocations too, must happen inside a step, and a call must end with `together` or `gather`.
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
      : checks<Policy>(all.local(), call), link_(link_of(all)) {
    for (const char letter : std::string_view(call)) require_same_everywhere(letter);
  }

  [[nodiscard]] int rank() const { return link_.rank; }
  [[nodiscard]] int ranks() const { return link_.ranks; }

  // The end of the step checks it.
  void require_same_everywhere(std::int64_t value) { fingerprint_ = mixed_in(fingerprint_, value); }

  void require_same_everywhere(const char* name, const shards& cut) {
    if (cut.ranks() != ranks()) reject({this->call(), name}, "has ", cut.ranks(), " shards for ", ranks(), " ranks");
    for (int peer = 0; peer < ranks(); ++peer) require_same_everywhere(cut.size(peer));
  }

  // This rank's part of a distributed container, checked.
  template <class Whole>
  auto& shard(const char* name, Whole& whole) {
    const argument argument_name{this->call(), name};
    auto& local = whole.local();
    require_same_everywhere(name, whole.shards());
    require_same_everywhere(whole.cols());
    require_same_everywhere(sizeof(typename Whole::value_type));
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

  // The same for one that must be cut as `partner` is.
  template <class Whole>
  auto& shard(const char* name, Whole& whole, const char* partner_name, const shards& partner) {
    auto& local = shard(name, whole);
    for (int peer = 0; peer < ranks(); ++peer) {
      if (whole.shards().size(peer) != partner.size(peer)) {
        reject({this->call(), name}, "has ", whole.shards().size(peer), " on rank ", peer, ", but `", partner_name,
               "` has ", partner.size(peer), "; weft::copy changes how data is cut");
      }
    }
    return local;
  }

  void together(const auto& work) {
    rank_report mine;
    run_and_report(mine, work);
  }

  // `make()` gives a contiguous range that is equally long on every rank. Returns all of those, one after the other.
  template <class Make>
  auto gather_ranges(const Make& make) {
    using Range = std::invoke_result_t<Make>;
    using T = range_value_t<Range>;
    Range part;
    host_vector<T> parts;
    rank_report mine;
    run_and_report(mine, [&] {
      part = make();
      require_same_everywhere(static_cast<std::int64_t>(part.size() * sizeof(T)));
      parts.resize(part.size() * ranks(), no_init);
      if (part.size() * sizeof(T) <= mine.body.size())
        detail::copy_bytes(seq, mine.body.data(), part.data(), part.size() * sizeof(T));
    });
    const auto bytes = std::as_bytes(std::span(part.data(), part.size()));
    auto* all = reinterpret_cast<std::byte*>(parts.data());
    if (bytes.size() > mine.body.size()) {
      link_.all_gather(bytes, all);
    } else {
      for (int peer = 0; peer < ranks(); ++peer)
        detail::copy_bytes(seq, all + peer * bytes.size(), link_.reports[peer].body.data(), bytes.size());
    }
    return parts;
  }

  // The value of `make()` from every rank.
  template <class Make>
  auto gather(const Make& make) {
    return gather_ranges([&] { return host_vector<std::invoke_result_t<Make>>{make()}; });
  }

  // A step in which `prepare(mail)` also says what to send and receive, and then the exchange. The next step reports
  // how that went, unless the link itself has failed, and so could carry no report.
  void exchange(const auto& prepare) {
    link_.mail.clear();
    together([&] { prepare(link_.mail); });
    try {
      link_.exchange(this->policy(), link_.mail.sends(), link_.mail.receives());
    } catch (const distributed_error&) {
      throw;
    } catch (...) {
      failure_.attempt([] { throw; });
    }
  }

  // Storing a result takes one more step, so all ranks must do that, or none.
  void require_same_result(const auto&... options) {
    require_same_everywhere(is_stored<decltype(this->result(options...))>);
    static_cast<void>(this->result(options...));
  }

  // For a value that every rank has.
  template <class T, destination Result>
  auto deliver(const T& value, const Result& result) {
    if constexpr (is_stored<Result>) {
      together([&] { detail::front(this->policy(), repeat_view<T>{value}, this->template result_for<T>(result)); });
    } else {
      return detail::hand_over(result, value);
    }
  }

 private:
  void run_and_report(rank_report& mine, const auto& work) {
    failure_.attempt([&] {
      work();
      this->policy().synchronize();
    });
    mine.fingerprint = fingerprint_;
    mine.describe(failure_);
    link_.all_gather(std::as_bytes(std::span(&mine, 1)), reinterpret_cast<std::byte*>(link_.reports.data()));
    failure_.rethrow();
    detail::require_agreement(this->call(), link_.reports);
  }

  link<Policy>& link_;
  std::uint64_t fingerprint_ = 0;
  held_failure failure_;
};

}  // namespace weft::detail
