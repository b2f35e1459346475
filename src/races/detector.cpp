#include "races/detector.h"

namespace warpsan::races {

void Detector::start(const Kernel& kernel, const LaunchShape& shape) {
  launch_.kernel = &kernel;
  launch_.layout = StampLayout(shape.blocks, kernel.sites.size());
  launch_.shared_bytes = shape.shared_bytes;
  launch_.shared_arrays.assign(shape.shared_arrays.begin(), shape.shared_arrays.end());
  workers_in_use_ = shape.workers;
  while (workers_.size() < shape.workers) workers_.push_back(std::make_unique<Worker>(pool_, pages_));
}

Outcome Detector::finish() {
  Tally& all = workers_.front()->tally;
  for (const auto& worker : std::span(workers_).first(workers_in_use_)) {
    if (&worker->tally != &all) all.absorb(worker->tally);
    if (!worker->screen.racy.empty()) worker->screen.racy.clear();
    worker->arena.reset();
    worker->pages.clear();
  }
  Outcome outcome = conclude(all, *launch_.kernel);
  all.clear();
  pages_.clear();
  launch_.crowd_bytes.store(0, std::memory_order_relaxed);
  if (launch_.kernel->hands_over) {
    for (FlagStripe& stripe : launch_.stripes) {
      if (stripe.used.exchange(false, std::memory_order_relaxed)) stripe.flags = Flags();
    }
    launch_.unfenced_holds.clear();
  }
  return outcome;
}

}  // namespace warpsan::races
