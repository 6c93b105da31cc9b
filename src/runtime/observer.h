// Two delegates that take no op of their own. Being applied is what gives them an interpreter's
// tensors, plan and error messages, in the same way for every runtime.
#pragma once

#include <string>

#include "host/abi.h"

namespace litejet::runtime {

class Observer {
 public:
  /// `delegate` may be null.
  explicit Observer(TfLiteDelegate* delegate);
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;

  /// Apply this in place of the delegate, to hear of its failures and of those that follow.
  TfLiteDelegate* first() { return &first_; }
  /// Apply this after every other delegate, to count their kernels.
  TfLiteDelegate* last() { return &last_; }

  /// Of the first subgraph.
  host::Tensor& tensor(int index) const { return context_->tensors[index]; }
  int cpu_threads() const { return context_->cpu_threads; }
  int xnnpack_kernels() const { return xnnpack_kernels_; }
  int other_kernels() const { return other_kernels_; }

 private:
  static host::Status listen_and_delegate(host::Context* context, TfLiteDelegate* handle);
  static host::Status count_kernels(host::Context* context, TfLiteDelegate* handle);

  TfLiteDelegate* delegate_;
  TfLiteDelegate first_{
      .data = this, .prepare = listen_and_delegate, .flags = host::kAllowDynamicTensors};
  TfLiteDelegate last_{.data = this, .prepare = count_kernels, .flags = host::kAllowDynamicTensors};
  host::Context* context_ = nullptr;
  int xnnpack_kernels_ = 0;
  int other_kernels_ = 0;
};

/// What observed interpreters have reported on this thread since the last call, as one line.
std::string take_messages();

}  // namespace litejet::runtime
