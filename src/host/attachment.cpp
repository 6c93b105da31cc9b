// It is the buffer handle of a tensor that no op uses, since the host frees those as it ends.
#include "host/attachment.h"

#include "base/error.h"
#include "host/subgraphs.h"

namespace litejet::host {
namespace {

/// The handle's own delegate, since the real one may be deleted first.
struct Owner {
  TfLiteDelegate delegate;
  std::shared_ptr<void> object;
};

void free_handle(Context* /*context*/, TfLiteDelegate* delegate, int* handle) {
  *handle = kAbsent;
  delete static_cast<Owner*>(delegate->data);
}

}  // namespace

void attach(Context& context, std::shared_ptr<void> object) {
  Context& main = *sibling(context, 0);
  int index = 0;
  require(main.add_tensors(&main, 1, &index) == Status::Ok, "the host could not add a tensor");
  auto* const owner = new Owner{{.free_buffer_handle = free_handle}, std::move(object)};
  owner->delegate.data = owner;
  main.tensors[index].delegate = &owner->delegate;
  main.tensors[index].buffer_handle = 0;
}

std::shared_ptr<void> attachment(Context& context) {
  const Context& main = *sibling(context, 0);
  for (const Tensor& tensor : std::span(main.tensors, main.tensor_count)) {
    if (tensor.buffer_handle != kAbsent && tensor.delegate != nullptr &&
        tensor.delegate->free_buffer_handle == free_handle)
      return static_cast<const Owner*>(tensor.delegate->data)->object;
  }
  return nullptr;
}

}  // namespace litejet::host
