// Android's build has this file in place of the folder cuda.
#include "base/error.h"
#include "device/cuda/assembler.h"
#include "device/device.h"

namespace litejet {

std::unique_ptr<Driver> load_cuda() { fail("this build has no CUDA"); }

std::vector<Bytes> cuda::assemble(const std::vector<Bytes>& /*texts*/, int /*architecture*/) {
  fail("this build has no CUDA");
}

}  // namespace litejet
