#include "runtime/observer.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "base/text.h"
#include "host/op_names.h"
#include "host/subgraphs.h"

namespace litejet::runtime {
namespace {

thread_local std::string messages;

void report_error(host::Context* /*context*/, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  note_message(format, arguments);
  va_end(arguments);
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

Observer::Observer(std::vector<TfLiteDelegate*> delegates, std::vector<size_t> subgraphs)
    : delegates_(std::move(delegates)), subgraphs_(std::move(subgraphs)) {
  // LiteRT has room for one delegate before XNNPACK, so they are applied as one. That gets what any
  // of them asks for, and static shapes unless all can do without.
  int64_t asked = 0;
  for (const TfLiteDelegate* delegate : delegates_) {
    const host::OpaqueBuilder* const builder = opaque_builder_of(*delegate);
    const int64_t flags = builder != nullptr ? builder->flags : delegate->flags;
    first_.flags &= flags;
    asked |= flags & ~host::kAllowDynamicTensors;
  }
  first_.flags |= asked;
}

host::Status Observer::listen_and_delegate(host::Context* context, TfLiteDelegate* handle) {
  Observer& self = *static_cast<Observer*>(handle->data);
  context->report_error = report_error;
  if (self.contexts_.empty()) {
    for (const size_t index : self.subgraphs_) {
      self.contexts_.push_back(index == 0 ? context
                                          : host::sibling(*context, static_cast<int>(index)));
    }
  }
  keep_in_arena(*context);
  for (TfLiteDelegate* delegate : self.delegates_) {
    const host::OpaqueBuilder* const builder = opaque_builder_of(*delegate);
    const host::Status status = builder != nullptr
                                    ? builder->prepare(context, delegate, builder->data)
                                    : delegate->prepare(context, delegate);
    if (status != host::Status::Ok) return status;
  }
  return host::Status::Ok;
}

host::Status Observer::count_kernels(host::Context* context, TfLiteDelegate* handle) {
  Observer& self = *static_cast<Observer*>(handle->data);
  if (self.contexts_.front() != context) return host::Status::Ok;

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

void note_message(const char* format, va_list arguments) {
  std::array<char, 4096> message{};
  std::vsnprintf(message.data(), message.size(), format, arguments);
  messages += text("{}\n", message.data());
}

std::string take_messages() { return join(split(std::exchange(messages, {}), '\n'), " "); }

}  // namespace litejet::runtime
