// The object that the host holds, and the callbacks that it makes.
#pragma once

#include <set>

#include "delegate/engine.h"

namespace litejet {

class Delegate {
 public:
  explicit Delegate(Options options);
  /// A delegate that fails with `problem` when it is applied, as the stock one does.
  explicit Delegate(std::string problem);
  Delegate(const Delegate&) = delete;
  Delegate& operator=(const Delegate&) = delete;
  ~Delegate() = default;

  /// As hosts load one by keys. It throws if there is no device, since programs fall back to the
  /// CPU when loading fails and not when applying does, and CompiledModel drops later messages.
  static TfLiteDelegate* load(const KeyValues& keys);

  /// Null for null, and for another library's delegate.
  static Delegate* from(const TfLiteDelegate* handle);

  TfLiteDelegate* handle() { return &handle_; }
  Engine& engine() { return *engine_; }

 private:
  static host::Status apply(host::Context* context, TfLiteDelegate* handle);
  /// Notes what `subgraph` inlines, and tells whether it is itself inlined in another.
  bool note_inlining(const host::Context* subgraph, std::set<const host::Context*> callees);

  TfLiteDelegate handle_{.data = this, .prepare = apply};
  std::shared_ptr<Engine> engine_;
  std::string problem_;
  std::mutex inlining_;
  std::map<const host::Context*, std::set<const host::Context*>> inlined_by_;
};

}  // namespace litejet
