// How ranks learn of each other's failures: after each local step, every rank sends all the others a short report.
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

struct rank_report {
  enum class fault : std::uint64_t { none, misuse, memory, other };  // NOLINT(performance-enum-size): leaves no padding

  std::uint64_t fingerprint = 0;  // of all that must be the same on every rank
  fault kind = fault::none;
  std::array<char, 240> body{};  // a small result, or the start of a failure's message

  void describe(const held_failure& failure) noexcept {
    const auto note = [&](fault found, std::string_view message) {
      kind = found;
      body = {};
      message.copy(body.data(), body.size() - 1);
    };
    try {
      failure.rethrow();
    } catch (const std::invalid_argument& error) {
      note(fault::misuse, error.what());
    } catch (const std::bad_alloc& error) {
      note(fault::memory, error.what());
    } catch (const std::exception& error) {
      note(fault::other, error.what());
    } catch (...) {
      note(fault::other, "an exception that is no std::exception");
    }
  }
};

// Fowler, Noll and Vo's hash, word by word.
inline std::uint64_t mixed_in(std::uint64_t fingerprint, std::uint64_t word) {
  return (fingerprint ^ word) * 0x100000001b3;
}

// Throws the failure of the first rank that has one, as the same kind of exception.
inline void require_agreement(const char* call, std::span<const rank_report> reports) {
  using enum rank_report::fault;
  for (const rank_report& report : reports) {
    if (report.kind == none) continue;
    const std::string message = join(call, " failed on rank ", &report - reports.data(), ": ", report.body.data());
    if (report.kind == memory) throw out_of_memory(message);
    if (report.kind == misuse) throw std::invalid_argument("weft::" + message);
    throw distributed_error("weft::" + message);
  }
  for (const rank_report& report : reports) {
    if (report.fingerprint != reports.front().fingerprint) {
      throw std::invalid_argument(join("weft::", call, ": ranks 0 and ", &report - reports.data(),
                                       " differ in the call that they make, or in its sizes or shards"));
    }
  }
}

}  // namespace weft::detail
