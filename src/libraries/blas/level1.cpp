// Vectors. A length below 1 is no mistake here: it leaves nothing to do.
#include <cmath>

#include "libraries/blas/blas_call.h"
#include "libraries/blas/type_rules.h"
#include "runtime/memory/pointers.h"

namespace warpsan::libraries::blas {
namespace {

double magnitude_sum(Number value) { return std::fabs(value.real()) + std::fabs(value.imag()); }

/// The routines with one vector take an increment below 1 to mean that there are no elements.
Operand lone_vector(BlasCall& call, int64_t n) {
  Operand x = call.vector("x", call.types.input, n);
  if (x.shape.step <= 0) x.shape = Shape::vector(0);
  return x;
}

Operand typed_result(BlasCall& call, Type type) {
  Operand result = call.returned(type);
  result.type = call.type_or(type);
  return result;
}

Operand typed_scalar(BlasCall& call) {
  if (!call.form.names_types) return call.scalar("alpha");
  const Argument pointer = call.word("alpha");
  return call.scalar(pointer, call.type_or({}));
}

void find_extreme(BlasCall& call, bool largest) {
  call.handle();
  const Operand x = lone_vector(call, call.number("n").value);
  const Operand result = call.returned(call.interface == kWide ? Type::i64 : Type::i32);
  if (size_of(x.type) == 0) call.refuse_types({x.type});
  call.submit(x.type, [=]<typename T>(Buffers<T> buffers) {
    const View<T> xs = buffers.read(x);
    int64_t place = 0;
    double best = 0;
    for (int64_t i = 0; i < xs.shape.columns; ++i) {
      const double size = std::real(narrowed<T>(magnitude_sum(xs[i])));
      if (place == 0 || (largest ? size > best : size < best)) std::tie(place, best) = std::pair(i + 1, size);
    }
    buffers.set(result, static_cast<double>(place));
  });
}

void amax(BlasCall& call) { find_extreme(call, true); }
void amin(BlasCall& call) { find_extreme(call, false); }

template <typename T>
double sum_of_magnitudes(const Matrix<T>& x) {
  double sum = 0;
  for (int64_t i = 0; i < x.shape.columns; ++i) sum += magnitude_sum(x[i]);
  return sum;
}

/// A long double has the range for the square of any double.
template <typename T>
double euclidean_norm(const Matrix<T>& x) {
  std::conditional_t<std::is_same_v<T, Wide<T>>, long double, double> sum = 0;
  for (int64_t i = 0; i < x.shape.columns; ++i) {
    const decltype(sum) real = std::real(x[i]), imaginary = std::imag(x[i]);
    sum += real * real + imaginary * imaginary;
  }
  return static_cast<double>(std::sqrt(sum));
}

void measure(BlasCall& call, bool is_euclidean) {
  call.handle();
  const Operand x = lone_vector(call, call.number("n").value);
  const Operand result = typed_result(call, real_part_of(call.types.input));
  const Type computed = computed_as(x.type);
  check_execution_type(call, x.type, x.type, result.type, real_part_of(is_euclidean ? x.type : computed),
                       is_euclidean ? real_part_of(computed) : computed);
  call.submit(x.type, [=]<typename T>(Buffers<T> buffers) {
    const View<T> xs = buffers.read(x);
    buffers.set(result, is_euclidean ? euclidean_norm(xs) : sum_of_magnitudes(xs));
  });
}

void asum(BlasCall& call) { measure(call, false); }
void nrm2(BlasCall& call) { measure(call, true); }

/// A dot product reaches a result in device memory even in the host's pointer mode (observed).
Operand tolerating_device_memory(BlasCall& call, Operand result) {
  const auto allocation = runtime::find_live(call.call.runtime(), result.pointer.value);
  if (result.place != Operand::Place::host || !allocation || runtime::is_host_memory(allocation->object.kind))
    return result;
  auto evidence = Access{result, Use::write}.evidence(call.call, findings::BadLibraryBuffer::Problem::not_host);
  evidence.is_tolerated = true;
  report(call.call, {}, std::move(evidence));
  result.place = Operand::Place::device;
  return result;
}

void dot(BlasCall& call) {
  call.handle();
  const int64_t n = call.number("n").value;
  const Operand x = call.vector("x", call.types.input, n), y = call.vector("y", call.types.input, n);
  const Operand result = tolerating_device_memory(call, typed_result(call, call.types.input));
  check_execution_type(call, x.type, y.type, result.type, x.type);
  call.submit(x.type, [=, conjugates = call.form.conjugates]<typename T>(Buffers<T> buffers) {
    const View<T> xs = buffers.read(x), ys = buffers.read(y);
    Wide<T> sum = 0;
    for (int64_t i = 0; i < n; ++i) sum += Wide<T>(conjugate_if(conjugates, xs[i])) * Wide<T>(ys[i]);
    buffers.set(result, sum);
  });
}

void scal(BlasCall& call) {
  call.handle();
  const int64_t n = call.number("n").value;
  const Operand alpha = typed_scalar(call), x = lone_vector(call, n);
  check_execution_type(call, x.type, x.type, alpha.type, computed_as(x.type));
  if (x.shape.columns == 0) return;
  call.submit(x.type, [=]<typename T>(Buffers<T> buffers) {
    const T factor = buffers.scalar(alpha);
    const View<T> xs = buffers.update(x);
    for (int64_t i = 0; i < n; ++i) xs[i] *= factor;
  });
}

void axpy(BlasCall& call) {
  call.handle();
  const int64_t n = call.number("n").value;
  const Operand alpha = typed_scalar(call);
  const Operand x = call.vector("x", call.types.input, n), y = call.vector("y", call.types.input, n);
  check_execution_type(call, x.type, y.type, alpha.type, computed_as(x.type));
  if (n <= 0) return;
  call.submit(x.type, [=]<typename T>(Buffers<T> buffers) {
    const T factor = buffers.scalar(alpha);
    if (factor == T(0)) return;
    const View<T> xs = buffers.read(x), ys = buffers.update(y);
    for (int64_t i = 0; i < n; ++i) ys[i] = T(Wide<T>(factor) * Wide<T>(xs[i]) + Wide<T>(ys[i]));
  });
}

void move(BlasCall& call, void (Task::*how)(const Operand&, const Operand&)) {
  call.handle();
  const int64_t n = call.number("n").value;
  const Operand x = call.vector("x", call.types.input, n), y = call.vector("y", call.types.input, n);
  if (x.type != y.type || size_of(x.type) == 0) call.refuse_types({x.type, y.type});
  if (n > 0) call.submit([=](Task& task) { (task.*how)(y, x); });
}

void copy(BlasCall& call) { move(call, &Task::copy); }
void exchange(BlasCall& call) { move(call, &Task::exchange); }

}  // namespace

void add_level1(StandIns& all) {
  constexpr Form kTyped{.interfaces = kStandard | kWide, .names_types = true};
  add(all, {{"I%amax_v2", "s d c z", amax},
            {"I%amin_v2", "s d c z", amin},
            {"%asum_v2", "S D Sc Dz", asum},
            {"%nrm2_v2", "S D Sc Dz", nrm2},
            {"%dot_v2", "S D", dot},
            {"%dotu_v2", "C Z", dot},
            {"%dotc_v2", "C Z", dot, {.conjugates = true}},
            {"%scal_v2", "S D C Z", scal},
            {"%scal_v2", "Cs Zd", scal, {.real_scalars = true}},
            {"%axpy_v2", "S D C Z", axpy},
            {"%copy_v2", "S D C Z", copy},
            {"%swap_v2", "S D C Z", exchange},
            {"IamaxEx", "", amax, kTyped},
            {"IaminEx", "", amin, kTyped},
            {"AsumEx", "", asum, kTyped},
            {"Nrm2Ex", "", nrm2, kTyped},
            {"DotEx", "", dot, kTyped},
            {"DotcEx", "", dot, {.interfaces = kStandard | kWide, .conjugates = true, .names_types = true}},
            {"ScalEx", "", scal, kTyped},
            {"AxpyEx", "", axpy, kTyped},
            {"CopyEx", "", copy, kTyped},
            {"SwapEx", "", exchange, kTyped}});
}

}  // namespace warpsan::libraries::blas
