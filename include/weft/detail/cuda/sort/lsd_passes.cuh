// The LSD radix sort, as the phases of a persistent grid. It is quick to start, and its time hardly depends on the
// keys.
#pragma once

#include <weft/detail/cuda/sort/lsd_order.cuh>
#include <weft/detail/cuda/sort/lsd_scatter.cuh>

namespace weft::detail::device {

template <class Items>
__device__ void run_lsd_passes(const lsd_state<Items>& state) {
  job_queue jobs(state.progress->jobs);
  const auto n = static_cast<unsigned>(state.n.read());
#pragma unroll 1
  for (lsd_pass<Items> pass{state, n, (n + state.tile - 1) / state.tile}; pass.index != pass.passes; ++pass.index) {
    // The phases alternate in direction, so that each starts with what the one before left in L2.
    const unsigned counting_jobs = (pass.tiles + state.tiles_per_count - 1) / state.tiles_per_count;
    jobs.run_phase(counting_jobs, [&](unsigned job) {
      jobs.claim_next();
      device::count_digits(pass, counting_jobs - 1 - job);
    });
    if (pass.index == 0) {
      jobs.wait_for_earlier_phases();
      const unsigned findings = state.progress->findings;
      if (findings % 2 == 0) return;
      pass.passes = device::uniform(width_of<unsigned> - 1 - device::leading_zeros(findings));
    }
    const bool may_turn = state.may_turn && pass.is_in_place();
    jobs.run_phase(state.scans_counts ? pass.ways() + may_turn : 0, [&](int job) {
      jobs.claim_next();
      job < pass.ways() ? device::scan_counts(pass, job) : device::choose_turn(pass);
    });
    if (may_turn) jobs.wait_for_earlier_phases();
    pass.turn = may_turn ? device::chosen_turn(pass) : pass.tiles;

    // A late claim keeps the tiles in order, so that L2 can join the partial sectors of neighbouring runs.
    const auto scatter = [&](unsigned job) {
      const tile_scatterer<Items> scatterer(pass, pass.in_order(job));
      scatterer.stage(jobs.first_ticket());
      if (!state.scans_counts) jobs.claim_next();
      scatterer.write_staged();
      if (state.scans_counts) jobs.claim_next();
    };
    jobs.run_phase(pass.tiles, scatter, pass.is_in_place());
    jobs.run_phase(pass.is_in_place() ? pass.tiles : 0, [&](unsigned job) {
      jobs.claim_next();
      tile_scatterer<Items>(pass, pass.in_order(pass.tiles - 1 - job)).write_deferred();
    });
  }
}

}  // namespace weft::detail::device
