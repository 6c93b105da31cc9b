#include "runtime/observer.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <utility>

#include "base/text.h"
#include "host/op_names.h"

namespace litejet::runtime {
namespace {

thread_local std::string messages;

void note_message(host::Context* /*context*/, const char* format, ...) {
  std::array<char, 4096> message{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  messages += text("{}\n", message.data());
}

const host::OpaqueBuilder* opaque_builder_of(const TfLiteDelegate& delegate) {
  return delegate.prepare == nullptr ? delegate.opaque_builder : nullptr;
}

/// From 2.4, LiteRT leaves inputs and outputs without memory until a caller lends it buffers. A
/// session has none to lend for a size that is known only after the run.
void keep_in_arena(host::Context& context) {
  for (host::Tensor& tensor : std::span(context.tensors, context.tensor_count)) {
    if (tensor.allocation == host::Allocation::Lent) tensor.allocation = host::Allocation::Arena;
  }
}

}  // namespace

Observer::Observer(TfLiteDelegate* delegate) : delegate_(delegate) {
  if (delegate == nullptr) return;
  const host::OpaqueBuilder* const builder = opaque_builder_of(*delegate);
  first_.flags = builder != nullptr ? builder->flags : delegate->flags;
}

host::Status Observer::listen_and_delegate(host::Context* context, TfLiteDelegate* handle) {
  Observer& self = *static_cast<Observer*>(handle->data);
  context->report_error = note_message;
  if (self.context_ == nullptr) self.context_ = context;
  keep_in_arena(*context);
  TfLiteDelegate* const delegate = self.delegate_;
  if (delegate == nullptr) return host::Status::Ok;
  const host::OpaqueBuilder* const builder = opaque_builder_of(*delegate);
  return builder != nullptr ? builder->prepare(context, delegate, builder->data)
                            : delegate->prepare(context, delegate);
}

host::Status Observer::count_kernels(host::Context* context, TfLiteDelegate* handle) {
  Observer& self = *static_cast<Observer*>(handle->data);
  if (self.context_ != context) return host::Status::Ok;

  const host::IntArray* plan = nullptr;
  if (context->get_execution_plan(context, &plan) != host::Status::Ok) return host::Status::Error;
  self.xnnpack_kernels_ = self.other_kernels_ = 0;
  for (const int index : plan->items()) {
    host::Node* node = nullptr;
    host::Registration* kernel = nullptr;
    const host::Status status = context->get_node(context, index, &node, &kernel);
    if (status != host::Status::Ok) return status;
    if (kernel->builtin_code != host::kDelegateCode) continue;
    const bool is_xnnpack = kernel->custom_name != nullptr && contains(kernel->custom_name, "XNN");
    ++(is_xnnpack ? self.xnnpack_kernels_ : self.other_kernels_);
  }
  return host::Status::Ok;
}

std::string take_messages() { return join(split(std::exchange(messages, {}), '\n'), " "); }

}  // namespace litejet::runtime
