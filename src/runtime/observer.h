// Two delegates that take no op of their own. Being applied is what gives them an interpreter's
// tensors, plan and error messages, in the same way for every runtime.
#pragma once

#include <cstdarg>
#include <string>
#include <vector>

#include "host/abi.h"

namespace litejet::runtime {

class Observer {
 public:
  /// `subgraphs` are those whose tensors are wanted, starting with the model's first.
  Observer(std::vector<TfLiteDelegate*> delegates, std::vector<size_t> subgraphs);
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;

  /// Apply this in place of the delegates, to hear of their failures and of those that follow.
  TfLiteDelegate* first() { return &first_; }
  /// Apply this after every other delegate, to count their kernels.
  TfLiteDelegate* last() { return &last_; }

  /// Of the subgraph at that place in `subgraphs`.
  std::span<host::Tensor> tensors(size_t place) const {
    return {contexts_[place]->tensors, contexts_[place]->tensor_count};
  }
  /// These are of the first subgraph.
  int cpu_threads() const { return contexts_.front()->cpu_threads; }
  int xnnpack_kernels() const { return xnnpack_kernels_; }
  int other_kernels() const { return other_kernels_; }

 private:
  static host::Status listen_and_delegate(host::Context* context, TfLiteDelegate* handle);
  static host::Status count_kernels(host::Context* context, TfLiteDelegate* handle);

  std::vector<TfLiteDelegate*> delegates_;
  std::vector<size_t> subgraphs_;
  TfLiteDelegate first_{
      .data = this, .prepare = listen_and_delegate, .flags = host::kAllowDynamicTensors};
  TfLiteDelegate last_{.data = this, .prepare = count_kernels, .flags = host::kAllowDynamicTensors};
  std::vector<host::Context*> contexts_;
  int xnnpack_kernels_ = 0;
  int other_kernels_ = 0;
};

/// For the messages that a runtime does not send through a context.
void note_message(const char* format, va_list arguments);

/// What observed interpreters have reported on this thread since the last call, as one line.
std::string take_messages();

}  // namespace litejet::runtime
