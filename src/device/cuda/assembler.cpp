#include "device/cuda/assembler.h"

#include "base/parallel.h"
#include "device/cleanups.h"
#include "device/cuda/api.h"

namespace litejet::cuda {
namespace {

using Link = struct OpaqueLink*;

constexpr int kTargetOption = 9;
constexpr int kPtxInput = 1;

Bytes assemble_one(const Api& api, Bytes ptx, int architecture) {
  const auto create =
      api.library.get<Result(unsigned, const int*, const intptr_t*, Link*)>("cuLinkCreate_v2");
  const auto add =
      api.library.get<Result(Link, int, void*, size_t, const char*, unsigned, void*, void*)>(
          "cuLinkAddData_v2");
  const auto complete = api.library.get<Result(Link, const std::byte**, size_t*)>("cuLinkComplete");
  const auto destroy = api.library.get<Result(Link)>("cuLinkDestroy");

  Link link = nullptr;
  const intptr_t target = architecture;
  api.check(create(1, &kTargetOption, &target, &link), "start its assembler");
  Cleanups cleanups;
  cleanups.add([&] { destroy(link); });
  ptx.emplace_back();
  api.check(add(link, kPtxInput, ptx.data(), ptx.size(), "kernel", 0, nullptr, nullptr),
            "assemble a kernel");
  const std::byte* code = nullptr;
  size_t size = 0;
  api.check(complete(link, &code, &size), "link a kernel");
  return {code, code + size};
}

}  // namespace

std::vector<Bytes> assemble(const std::vector<Bytes>& texts, int architecture) {
  const Api api;
  const auto release = api.library.get<Result(int)>("cuDevicePrimaryCtxRelease_v2");
  // The assembler wants a context, though on any device.
  int device = 0;
  Context context = nullptr;
  api.check(api.cuInit(0), "start");
  api.check(api.cuDeviceGet(&device, 0), "find a device");
  api.check(api.cuDevicePrimaryCtxRetain(&context, device), "create a context");
  Cleanups cleanups;
  cleanups.add([&] { release(device); });

  std::vector<Bytes> binaries(texts.size());
  parallel_for(texts.size(), [&](size_t i) {
    const CurrentContext current(api, context);
    binaries[i] = assemble_one(api, texts[i], architecture);
  });
  return binaries;
}

}  // namespace litejet::cuda
