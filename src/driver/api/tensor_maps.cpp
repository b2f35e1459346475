// The driver's functions that fill in a tensor map. Programs that use only the runtime otherwise need them for
// tensor copies.
#include <cstring>

#include "compile/tensor_map.h"
#include "driver/api/entry.h"

namespace warpsan::driver {
namespace {

using compile::TensorMap;

constexpr uint64_t kUnitBytes = 16;

/// What tiled and im2col maps have in common.
struct Tensor {
  CUtensorMapDataType type;
  cuuint32_t rank;
  void* address;
  const cuuint64_t *sizes, *strides;
  const cuuint32_t* steps;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

void require_within(Call& call, int64_t least, int64_t most, const char* argument, int64_t value) {
  call.require(value >= least && value <= most, argument, value);
}

uint64_t checked_address(Call& call, const void* address) {
  call.require(address_of(address) % kUnitBytes == 0, "globalAddress", static_cast<int64_t>(address_of(address)));
  return address_of(address);
}

TensorMap describe(Call& call, const Tensor& tensor) {
  using enum TensorMap::Element;
  constexpr std::array kElements{u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz};
  require_within(call, 0, kElements.size() - 1, "tensorDataType", tensor.type);
  require_within(call, 1, TensorMap::kMaxRank, "tensorRank", tensor.rank);
  require_within(call, 0, CU_TENSOR_MAP_SWIZZLE_128B, "swizzle", tensor.swizzle);
  require_within(call, 0, CU_TENSOR_MAP_L2_PROMOTION_L2_256B, "l2Promotion", tensor.promotion);
  require_within(call, 0, kElements.at(tensor.type) >= f16 ? 1 : 0, "oobFill", tensor.fill);
  require_within(call, 0, tensor.rank >= 3 ? CU_TENSOR_MAP_INTERLEAVE_32B : 0, "interleave", tensor.interleave);
  if (tensor.interleave != CU_TENSOR_MAP_INTERLEAVE_NONE)
    call.fail_unsupported(findings::UnsupportedUse::What::feature, "interleaved tensors");
  TensorMap map{.address = checked_address(call, tensor.address),
                .seal = TensorMap::kSeal,
                .last_dimension = static_cast<uint8_t>(tensor.rank - 1),
                .element = kElements.at(tensor.type),
                .swizzle = static_cast<uint8_t>(tensor.swizzle),
                .fills_with_nan = static_cast<uint8_t>(tensor.fill)};
  for (unsigned i = 0; i < tensor.rank; ++i) {
    const auto size = static_cast<int64_t>((&call.deref(tensor.sizes, "globalDim"))[i]);
    require_within(call, 1, int64_t{1} << 32, "globalDim[i]", size);
    map.sizes.at(i) = size;
    require_within(call, 1, 8, "elementStrides[i]", (&call.deref(tensor.steps, "elementStrides"))[i]);
    map.steps.at(i) = tensor.steps[i];
    if (i == 0) continue;
    const uint64_t stride = map.strides.at(i - 1) = (&call.deref(tensor.strides, "globalStrides"))[i - 1];
    call.require(stride % kUnitBytes == 0 && stride >> 40 == 0, "globalStrides[i]", static_cast<int64_t>(stride));
  }
  return map;
}

/// The driver asks for less alignment than the header gives CUtensorMap.
std::byte* checked_target(Call& call, void* target) {
  call.require(address_of(target) % 64 == 0, "tensorMap", static_cast<int64_t>(address_of(target)));
  return &call.deref(static_cast<std::byte*>(target), "tensorMap");
}

void store(Call& call, const TensorMap& map, const char* row_argument, CUtensorMap* target) {
  call.require(map.row_bytes() % kUnitBytes == 0 && (map.swizzle == 0 || map.row_bytes() <= map.swizzle_bytes()),
               row_argument, map.box[0]);
  call.require_at_most(call.device().profile.limits.shared_per_multiprocessor, "the size of the box in bytes",
                       map.rows() * map.row_bytes());
  std::byte* bytes = checked_target(call, target);
  std::memset(bytes, 0, sizeof(CUtensorMap));
  std::memcpy(bytes, &map, sizeof map);
}

void encode_tiled(Call& call, CUtensorMap* target, CUtensorMapDataType type, cuuint32_t rank, void* address,
                  const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box, const cuuint32_t* steps,
                  CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                  CUtensorMapFloatOOBfill fill) {
  TensorMap map = describe(call, {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill});
  for (unsigned i = 0; i < rank; ++i) {
    require_within(call, 1, 256, "boxDim[i]", (&call.deref(box, "boxDim"))[i]);
    map.box.at(i) = box[i];
  }
  store(call, map, "boxDim[0]", target);
}

void encode_im2col(Call& call, CUtensorMap* target, CUtensorMapDataType type, cuuint32_t rank, void* address,
                   const cuuint64_t* sizes, const cuuint64_t* strides, const int* lower, const int* upper,
                   cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps, CUtensorMapInterleave interleave,
                   CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  require_within(call, 3, TensorMap::kMaxRank, "tensorRank", rank);
  TensorMap map = describe(call, {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill});
  // The corners of all dimensions share 16 bits.
  const int reach = 1 << (16 / (rank - 2) - 1);
  for (unsigned i = 0; i + 2 < rank; ++i) {
    require_within(call, -reach, reach - 1, "pixelBoxLowerCorner[i]", (&call.deref(lower, "pixelBoxLowerCorner"))[i]);
    require_within(call, -reach, reach - 1, "pixelBoxUpperCorner[i]", (&call.deref(upper, "pixelBoxUpperCorner"))[i]);
    map.lower_corner.at(i) = static_cast<int16_t>(lower[i]);
    map.upper_corner.at(i) = static_cast<int16_t>(upper[i]);
  }
  require_within(call, 1, 256, "channelsPerPixel", channels);
  require_within(call, 1, 1024, "pixelsPerColumn", pixels);
  map.box = {static_cast<uint16_t>(channels), static_cast<uint16_t>(pixels)};
  map.is_im2col = 1;
  store(call, map, "channelsPerPixel", target);
}

void replace_address(Call& call, CUtensorMap* target, void* address) {
  const uint64_t checked = checked_address(call, address);
  static_assert(offsetof(TensorMap, address) == 0);
  std::memcpy(checked_target(call, target), &checked, sizeof checked);
}

}  // namespace

EntryPoints tensor_map_entry_points() {
  return {
      own<encode_tiled>("cuTensorMapEncodeTiled").at_any_time(),
      own<encode_im2col>("cuTensorMapEncodeIm2col").at_any_time(),
      own<replace_address>("cuTensorMapReplaceAddress").at_any_time(),
  };
}

}  // namespace warpsan::driver
