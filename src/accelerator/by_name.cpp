// libLiteRtGpuAccelerator.so, which LiteRT looks for in its environment's runtime folder. It is
// apart from liblitejet.so because LiteRT also searches the whole process for the second symbol.
#include <cstdio>

#include "host/litert_abi.h"
#include "litejet/accelerator.h"

using litejet::litert::Accelerator;
using litejet::litert::Status;

extern "C" {

LITEJET_EXPORT Accelerator LiteRtAcceleratorImpl =
    *static_cast<const Accelerator*>(LitejetAccelerator());

/// LiteRT calls this only after refusing the definition above, which it does in silence.
LITEJET_EXPORT Status LiteRtRegisterGpuAccelerator(void* /*environment*/) {
  std::fprintf(stderr,
               "litejet error: this LiteRT has another accelerator ABI, and Litejet knows %s\n",
               litejet::litert::kKnownAbi);
  return Status::WrongVersion;
}

}  // extern "C"
