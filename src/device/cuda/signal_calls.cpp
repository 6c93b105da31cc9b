#include "device/cuda/signal_calls.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <span>
#include <string_view>

namespace litejet::cuda {
namespace {

sighandler_t ignore_handler(int /*signal*/, sighandler_t /*handler*/) { return SIG_DFL; }

}  // namespace

void mute_signal_calls(const SharedLibrary& library) {
  link_map* loaded = nullptr;
  if (dlinfo(library.handle(), RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) return;
  std::map<Elf64_Sxword, Elf64_Addr> tables;
  for (const Elf64_Dyn* entry = loaded->l_ld; entry->d_tag != DT_NULL; ++entry)
    tables[entry->d_tag] = entry->d_un.d_ptr;
  const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(tables[DT_SYMTAB]);
  const auto* const names = reinterpret_cast<const char*>(tables[DT_STRTAB]);
  const std::span calls(reinterpret_cast<const Elf64_Rela*>(tables[DT_JMPREL]),
                        tables[DT_PLTRELSZ] / sizeof(Elf64_Rela));
  for (const Elf64_Rela& call : calls) {
    if (std::string_view(names + symbols[ELF64_R_SYM(call.r_info)].st_name) != "signal") continue;
    const Elf64_Addr slot = loaded->l_addr + call.r_offset;
    const auto page = static_cast<Elf64_Addr>(getpagesize());
    if (mprotect(reinterpret_cast<void*>(slot / page * page), page, PROT_READ | PROT_WRITE) == 0)
      *reinterpret_cast<decltype(&ignore_handler)*>(slot) = ignore_handler;
  }
}

}  // namespace litejet::cuda
