// The GPU accelerator that LiteRT's CompiledModel asks for a delegate.
#include "litejet/accelerator.h"

#include <map>

#include "accelerator/buffers.h"
#include "base/boundary.h"
#include "base/error.h"
#include "delegate/delegate.h"

namespace litejet {
namespace {

using litert::Handle;
using litert::Status;

thread_local TfLiteDelegate* callers_delegate = nullptr;

/// LiteRT passes its GPU options as lines of `key = value`.
KeyValues keys_for(std::string_view gpu_options) {
  static const std::map<std::string, KeyValues::value_type> kChoices{
      {"precision = 1", {"precision", "f16"}},
      {"precision = 2", {"precision", "f32"}},
      {"precision = 3", {"precision", "mixed"}},
      {"backend = 1", {"backend", "opencl"}},
      {"backend = 3", {"backend", "opengl"}}};
  static const std::map<std::string, std::string> kTexts{
      {"serialization_dir = \"", "serialization_dir"}, {"model_cache_key = \"", "model_token"}};
  KeyValues keys;
  for (const std::string& line : split(gpu_options, '\n')) {
    if (kChoices.contains(line)) keys.push_back(kChoices.at(line));
    for (const auto& [start, key] : kTexts) {
      if (!line.starts_with(start)) continue;
      keys.emplace_back(key, line.substr(start.size(), line.size() - start.size() - 1));
    }
  }
  return keys;
}

TfLiteDelegate* make_delegate(const litert::RuntimeContext& context, Handle options) {
  Handle opaque = nullptr;
  void* gpu_options = nullptr;
  const bool has_options =
      context.get_opaque_options(options, &opaque) == Status::Ok && opaque != nullptr &&
      context.find_opaque_data(opaque, "gpu_options", &gpu_options) == Status::Ok;
  return Delegate::load(keys_for(has_options ? static_cast<const char*>(gpu_options) : ""));
}

void log_error(const char* message) { Log()(LogLevel::Error, "{}", message); }

Status create_delegate(const litert::RuntimeContext* context, Handle /*environment*/,
                       Handle /*accelerator*/, Handle options, Handle* wrapper) {
  if (!litert::is_known(*context)) {
    Log()(LogLevel::Error,
          "this LiteRT has accelerator ABI {}.{} in {} bytes, and Litejet knows {}",
          context->header.major, context->header.minor, context->header.size, litert::kKnownAbi);
    return Status::WrongVersion;
  }
  const auto prepare = [&] {
    std::unique_ptr<BufferHost> host = litert::make_buffer_host(*context);
    TfLiteDelegate* const handle =
        callers_delegate != nullptr ? callers_delegate : make_delegate(*context, options);
    if (Delegate* const own = Delegate::from(handle)) own->engine().use_buffers_of(std::move(host));
    return handle;
  };
  TfLiteDelegate* const delegate = or_null(prepare, log_error);
  if (delegate == nullptr) return Status::RuntimeFailure;
  const auto keep = [](TfLiteDelegate*) {};
  return context->wrap_delegate(
      delegate, delegate == callers_delegate ? +keep : TfLiteGpuDelegateV2Delete, wrapper);
}

constexpr char kName[] = "Litejet";
constexpr litert::Accelerator kAccelerator{
    .get_name = litert::answer<kName>,
    .get_version = litert::answer<litert::Version{LITEJET_VERSION_NUMBERS}>,
    .get_hardware = litert::answer<litert::kGpu>,
    .is_only_on_request = litert::answer<true>,
    .create_delegate = create_delegate,
    .buffer_handlers = litert::kBufferHandlers};

}  // namespace
}  // namespace litejet

const void* LitejetAccelerator() { return &litejet::kAccelerator; }

void LitejetSetAcceleratorDelegate(TfLiteDelegate* delegate) {
  litejet::callers_delegate = delegate;
}
