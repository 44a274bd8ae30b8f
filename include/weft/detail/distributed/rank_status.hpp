// How ranks learn of each other's failures: after each local step, they all-gather a short status.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <exception>
#include <new>
#include <span>
#include <stdexcept>
#include <string_view>
#include <weft/detail/core/errors.hpp>
#include <weft/distributed/communicator.hpp>

namespace weft::detail {

struct rank_status {
  // NOLINTNEXTLINE(performance-enum-size): 64 bits leave no padding in the bytes that are sent
  enum class outcome : std::uint64_t { success, invalid_argument, bad_alloc, other };

  std::uint64_t fingerprint = 0;  // a hash of everything that must be the same on every rank
  outcome kind = outcome::success;
  std::array<char, 240> payload{};  // a small result, or the start of a failure's message

  void set_failure(const deferred_exception& failure) noexcept {
    const auto note = [&](outcome found, std::string_view message) {
      kind = found;
      payload = {};
      message.copy(payload.data(), payload.size() - 1);
    };
    try {
      failure.rethrow();
    } catch (const std::invalid_argument& error) {
      note(outcome::invalid_argument, error.what());
    } catch (const std::bad_alloc& error) {
      note(outcome::bad_alloc, error.what());
    } catch (const std::exception& error) {
      note(outcome::other, error.what());
    } catch (...) {
      note(outcome::other, "an exception that is no std::exception");
    }
  }
};

// One step of the Fowler-Noll-Vo hash, on a whole word.
inline std::uint64_t fnv_mix(std::uint64_t fingerprint, std::uint64_t word) {
  return (fingerprint ^ word) * 0x100000001b3;
}

// Throws the failure of the first rank that has one, as the same kind of exception. Otherwise throws if the ranks'
// fingerprints differ.
inline void check_statuses(const char* call, std::span<const rank_status> statuses) {
  using enum rank_status::outcome;
  for (const rank_status& status : statuses) {
    if (status.kind == success) continue;
    const std::string message = join(call, " failed on rank ", &status - statuses.data(), ": ", status.payload.data());
    if (status.kind == bad_alloc) throw out_of_memory(message);
    if (status.kind == invalid_argument) throw std::invalid_argument("weft::" + message);
    throw distributed_error("weft::" + message);
  }
  for (const rank_status& status : statuses) {
    if (status.fingerprint != statuses.front().fingerprint) {
      throw std::invalid_argument(join("weft::", call, ": ranks 0 and ", &status - statuses.data(),
                                       " differ in the call that they make, or in its sizes, shards or bins"));
    }
  }
}

}  // namespace weft::detail
