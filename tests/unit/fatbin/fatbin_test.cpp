#include "fatbin/fatbin.h"

#include <gmock/gmock.h>

#include <array>

#include "../../nvcc.h"
#include "fatbin/linking.h"

namespace warpsan::fatbin {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::Optional;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

struct Wrapper {
  uint32_t magic = 0x466243B1;
  uint32_t version = 1;
  const void* container = nullptr;
  const void* const* objects = nullptr;
};

std::string compile(const std::string& options) {
  return compile_with_nvcc("fatbin/store_one.cu", "-fatbin " + options);
}

std::vector<Image> images_of(const std::string& bytes) {
  return list_images({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
}

/// Fatbins that hold only PTX, stored in each way.
const auto& ptx_fatbins() {
  static const std::array fatbins = {
      std::pair(Image::Compression::none, compile("-arch=compute_90 --no-compress")),
      std::pair(Image::Compression::lz4, compile("-arch=compute_90 --compress-mode=speed")),
      std::pair(Image::Compression::zstd, compile("-arch=compute_90 --compress-mode=size")),
  };
  return fatbins;
}

auto is_the_kernels_ptx() {
  return Optional(AllOf(HasSubstr("\n.visible .entry store_one("), Not(HasSubstr(std::string(1, '\0')))));
}

TEST(Fatbin, UnpacksPtxHoweverItIsStored) {
  for (const auto& [compression, bytes] : ptx_fatbins()) {
    const Image image = images_of(bytes).at(0);
    EXPECT_EQ(image.compression, compression);
    EXPECT_THAT(extract_ptx(image), is_the_kernels_ptx());
    const std::string version = std::to_string(image.ptx_major) + "." + std::to_string(image.ptx_minor);
    EXPECT_THAT(extract_ptx(image), Optional(HasSubstr(".version " + version + "\n")));
  }
}

TEST(Fatbin, ListsTargetsOfEveryKind) {
  const std::string bytes = compile(
      "-rdc=true -gencode arch=compute_90a,code=sm_90a -gencode arch=compute_100f,code=compute_100f "
      "-gencode arch=compute_80,code=lto_80");
  std::vector<std::string> names;
  for (const Image& image : images_of(bytes)) {
    names.push_back(image.target_name());
    EXPECT_EQ(extract_ptx(image).has_value(), image.kind == Image::Kind::ptx);
  }
  EXPECT_THAT(names, UnorderedElementsAre("sm_90a", "compute_100f", "lto_80"));
}

TEST(Fatbin, FindsThePtxInACubinWithLineInformation) {
  for (const std::string options : {"-lineinfo", "-G -rdc=true"}) {
    const std::string bytes = compile("-gencode arch=compute_90,code=sm_90 " + options);
    EXPECT_THAT(extract_ptx(images_of(bytes).at(0)), is_the_kernels_ptx());
  }
}

TEST(Fatbin, ListsTheObjectsOfALinkedWrapper) {
  const auto container = [](size_t index) { return ptx_fatbins().at(index).second.data(); };
  const std::array<const void*, 3> objects = {container(1), container(2), nullptr};
  Wrapper wrapper{.version = 2, .container = container(0), .objects = objects.data()};
  const Fatbin linked = read_wrapper(&wrapper);
  EXPECT_EQ(linked.images.at(0).compression, Image::Compression::none);
  ASSERT_EQ(linked.objects.size(), 2U);
  EXPECT_EQ(linked.objects[1].at(0).compression, Image::Compression::zstd);

  wrapper.version = 1;  // The last field is then a file name.
  EXPECT_TRUE(read_wrapper(&wrapper).objects.empty());
}

TEST(Fatbin, RefusesDamagedWrappers) {
  static constexpr std::array<uint64_t, 2> kOversized = {0x0010'0001'BA55ED50, uint64_t{1} << 40};
  const std::pair<Wrapper, const char*> cases[] = {
      {{.magic = 0}, "magic number"},
      {{.version = 3}, "unknown version 3"},
      {{}, "null"},
      {{.container = "just some text, and no fatbin"}, "magic number"},
      {{.container = kOversized.data()}, "larger than the space that holds it"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { read_wrapper(&each.first); }, ThrowsMessage<DamagedFatbin>(HasSubstr(each.second)));
  }
}

TEST(Fatbin, RefusesEveryTruncation) {
  const std::string& bytes = ptx_fatbins()[0].second;
  for (size_t size = 0; size < bytes.size(); ++size) EXPECT_THROW(images_of(bytes.substr(0, size)), DamagedFatbin);
}

bool is_refused(const std::string& bytes) {
  try {
    for (const Image& image : images_of(bytes)) EXPECT_LT(extract_ptx(image).value_or("").size(), 255 * bytes.size());
    return false;
  } catch (const DamagedFatbin&) {
    return true;
  }
}

TEST(Fatbin, SurvivesDamageToAnyByte) {
  for (const auto& [compression, intact] : ptx_fatbins()) {
    int refused = 0;
    for (size_t i = 0; i < intact.size(); ++i) {
      std::string bytes = intact;
      bytes[i] = static_cast<char>(~bytes[i]);
      refused += is_refused(bytes) ? 1 : 0;
    }
    constexpr int kBytesOfMagicAndSizes = 24;
    EXPECT_GE(refused, kBytesOfMagicAndSizes);
  }
}

TEST(Fatbin, RefusesACompressionBombBeforeUnpackingIt) {
  Image image = images_of(ptx_fatbins()[2].second).at(0);
  image.unpacked_size = 257 << 20;
  EXPECT_THAT([&] { extract_ptx(image); }, ThrowsMessage<DamagedFatbin>(HasSubstr("unpack to 257 MiB, and the limit")));
  image.kind = Image::Kind::cubin;
  EXPECT_TRUE(register_counts(image).empty());
}

TEST(Fatbin, RefusesEndlessNesting) {
  std::string code = ptx_fatbins()[0].second;
  for (int depth = 0; depth < 100; ++depth) code = join_objects({&code, 1});
  EXPECT_EQ(read_loose_code(code).objects.size(), 1);
  code = join_objects({&code, 1});
  EXPECT_THAT([&] { read_loose_code(code); }, ThrowsMessage<DamagedFatbin>(HasSubstr("nested more than 100")));

  Wrapper wrapper;
  wrapper.container = &wrapper;
  EXPECT_THROW(read_loose_code(loose_code_at(reinterpret_cast<const char*>(&wrapper))), DamagedFatbin);
}

}  // namespace
}  // namespace warpsan::fatbin
