// The little that differs between the two kinds of stock runtime.
#pragma once

#include "base/shared_library.h"
#include "runtime/observer.h"
#include "runtime/session.h"

namespace litejet::runtime {

/// An *entry* is the place of one of the blueprint's signatures.
class Interpreter {
 public:
  virtual ~Interpreter() = default;

  /// Each is false on failure, whose cause goes to the observer.
  virtual bool resize(size_t entry, size_t input, const Shape& shape) = 0;
  virtual bool allocate(size_t entry) = 0;
  virtual bool invoke(size_t entry) = 0;

  /// Stops a run that has begun, before its next op. Any thread may call this at any time.
  virtual void set_cancelled(bool is_cancelled) = 0;
};

/// All of it outlives the interpreter.
struct Blueprint {
  const SharedLibrary& library;
  /// The session's own copy. It has a signature for each of the observer's subgraphs, which names
  /// every input and output in order.
  const Model& model;
  const SessionOptions& options;
  Observer& observer;
};

/// Null if the runtime cannot build the model, or apply the delegate.
std::unique_ptr<Interpreter> open_litert(const Blueprint& blueprint);
std::unique_ptr<Interpreter> open_classic(const Blueprint& blueprint);

const SharedLibrary& runtime_library();
bool is_classic(const SharedLibrary& library);
/// Throws unless this libLiteRt.so has the ABI that open_litert was written for.
void check_litert_version(const SharedLibrary& library);

/// One of the runtime's objects, with its function that deletes it.
using Owned = std::unique_ptr<void, void (*)(void*)>;

}  // namespace litejet::runtime
