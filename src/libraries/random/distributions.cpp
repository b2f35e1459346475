// The calls that generate.
#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "libraries/random/generator.h"
#include "libraries/random/poisson.h"
#include "libraries/task.h"
#include "runtime/graphs/capture.h"
#include "runtime/memory/allocations.h"

namespace warpsan::libraries::random {
namespace {

/// The first three arguments of every call that generates.
struct Batch {
  Batch(LibraryCall& call, Distribution distribution, bool is_wide)
      : generator(generator_of(call)),
        output{.pointer = call.word("outputPtr"),
               .type = is_wide ? Type::i64 : Type::i32,
               .place = generator.is_on_host ? Operand::Place::host : Operand::Place::device},
        count(call.at_least(0, call.word("num"))),
        request{.distribution = distribution, .is_wide = is_wide, .count = static_cast<uint64_t>(count.value)} {
    output.shape = Shape::vector(count.value);
  }

  /// `finish` turns standard numbers into those that were asked for.
  void submit(LibraryCall& call, const std::function<void(const Request&)>& finish = [](const Request&) {}) {
    if (request.count == 0) return;
    const Kind& kind = *generator.kind;
    generator.require(call, request.distribution != Distribution::bits || request.is_wide == kind.is_wide);
    const bool takes_pairs = kind.pairs_normals && request.distribution == Distribution::normal;
    const int64_t unit = takes_pairs ? 2 : generator.settings.dimensions;
    if (count.value % unit != 0) {
      call.refuse(kNotMultiple, count, {.problem = ArgumentProblem::not_multiple, .limit = unit});
    }
    // A quasirandom generator has no state but its offset, so a graph gives the same points at each launch.
    if (!generator.engine || kind.is_quasi()) generator.start(call);
    generator.advance(request.count / unit);
    const auto fill = [engine = generator.engine, wanted = request, finish](std::byte* data) {
      Request placed = wanted;
      placed.output = data;
      engine->generate(placed);
      finish(placed);
    };
    if (generator.is_on_host) return fill(use_on_host(call.call, {output, Use::write}, {kOutOfRange.code}));
    const auto stream = call.call.stream(generator.stream);
    if (!kind.is_quasi() && runtime::capture_of(call.call, *stream)) {
      call.note("after a graph's first launch, the cuRAND calls in it give other numbers here than on a GPU");
    }
    runtime::submit(call.call, *stream,
                    Task::work([fill, operand = output](Task& task) { fill(task.open(operand, Use::write)); }));
  }

  Generator& generator;
  Operand output;
  Argument count;
  Request request;
};

template <Distribution kDistribution, bool kWide>
void generate(LibraryCall& call) {
  Batch(call, kDistribution, kWide).submit(call);
}

double real_argument(LibraryCall& call, const char* name, Type type) {
  return load(type, call.by_value(name, type).staged.data()).real();
}

template <typename Real, bool kLogarithmic>
void generate_normal(LibraryCall& call) {
  const Type type = sizeof(Real) == 8 ? Type::f64 : Type::f32;
  Batch batch(call, Distribution::normal, type == Type::f64);
  const double mean = real_argument(call, "mean", type), deviation = real_argument(call, "stddev", type);
  batch.submit(call, [=](const Request& request) {
    for (Real& value : std::span(reinterpret_cast<Real*>(request.output), request.count)) {
      value = static_cast<Real>(mean + deviation * value);
      if (kLogarithmic) value = std::exp(value);
    }
  });
  call.note("cuRAND's normal numbers may differ from a GPU's in their last digits");
}

Poisson poisson_argument(LibraryCall& call, uint32_t position) {
  const double mean = real_argument(call, "lambda", Type::f64);
  if (std::isnan(mean) || mean <= 0 || mean > Poisson::kLargestMean) {
    call.refuse(kOutOfRange, {"lambda", position},
                {.problem = ArgumentProblem::out_of_range, .limit = Poisson::kLargestMean});
  }
  call.note("cuRAND's Poisson numbers have the right distribution here, but are not those of a GPU");
  return Poisson(mean);
}

void generate_poisson(LibraryCall& call) {
  Batch batch(call, Distribution::uniform, false);
  const Poisson poisson = poisson_argument(call, 3);
  if (std::exchange(batch.generator.poisson_mean, poisson.mean()) != poisson.mean()) batch.generator.allocate(call);
  batch.submit(call, [poisson](const Request& request) {
    for (uint32_t& word : std::span(reinterpret_cast<uint32_t*>(request.output), request.count)) {
      word = poisson.quantile(std::bit_cast<float>(word));
    }
  });
}

void create_poisson(LibraryCall& call) {
  const Poisson poisson = poisson_argument(call, 0);
  auto& handle = call.output<uint64_t>("discrete_distribution");
  const auto memory =
      allocate(call.call, call.call.device(), findings::ObjectKind::device, poisson.device_image(0).size());
  std::ranges::copy(poisson.device_image(memory->address), memory->data);
  memory->defined.release();
  handle = memory->address;
}

}  // namespace

void add_distributions(StandIns& all) {
  add(all, {{"curandGenerate", generate<Distribution::bits, false>},
            {"curandGenerateLongLong", generate<Distribution::bits, true>},
            {"curandGenerateUniform", generate<Distribution::uniform, false>},
            {"curandGenerateUniformDouble", generate<Distribution::uniform, true>},
            {"curandGenerateNormal", generate_normal<float, false>},
            {"curandGenerateNormalDouble", generate_normal<double, false>},
            {"curandGenerateLogNormal", generate_normal<float, true>},
            {"curandGenerateLogNormalDouble", generate_normal<double, true>},
            {"curandGeneratePoisson", generate_poisson},
            {"curandCreatePoissonDistribution", create_poisson},
            {"curandDestroyDistribution", [](LibraryCall& call) { call.free_device_memory(); }}});
}

}  // namespace warpsan::libraries::random
