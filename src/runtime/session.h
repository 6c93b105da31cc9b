// Runs a model in a stock runtime, which is loaded at run time.
#pragma once

#include <map>

#include "host/abi.h"
#include "runtime/model.h"

namespace litejet::runtime {

using Shape = std::vector<int>;

struct TensorDetails {
  int index = 0;  ///< Among the subgraph's tensors
  std::string name;
  host::DataType type{};  ///< Any TfLiteType, named there or not
  Shape shape;
  Shape signature;  ///< The shape, with -1 for each size that the model leaves open
  float scale = 0;  ///< Zero unless the tensor is quantized as a whole
  int zero_point = 0;
  size_t bytes = 0;
};

struct SignatureDetails {
  std::string key;
  size_t subgraph = 0;
  /// Each name's position among the subgraph's inputs or outputs.
  std::map<std::string, size_t> inputs;
  std::map<std::string, size_t> outputs;
};

struct SessionOptions {
  /// The caller's, in the order to apply them. They must outlive the session.
  std::vector<TfLiteDelegate*> delegates;
  int threads = 1;
  /// For what the delegates leave. A classic runtime ignores both, and does as it was built to.
  bool uses_xnnpack = true;
  int xnnpack_flags = 0;  ///< Zero keeps the runtime's defaults
};

/// The library that sessions use: LITEJET_RUNTIME, or else libLiteRt.so from the ai-edge-litert of
/// `python3`, or else from the loader's path. The first success lasts. Throws how to get one.
const std::string& runtime_path();

/// Whether a session can do with XNNPACK or without it. A classic library decides that itself.
bool can_choose_kernels();

/// Any thread may use a session, one at a time. Failures throw Error, in one line.
class Session {
 public:
  /// Builds the interpreter from a copy of the model, and applies the delegates.
  Session(const Model& model, const SessionOptions& options);
  ~Session();

  /// As the model lists them.
  const std::vector<SignatureDetails>& signatures() const;
  /// Makes the functions below refer to a signature's subgraph, or again to the first, number 0.
  void select(size_t subgraph);

  /// Inputs and outputs are in the subgraph's order.
  size_t input_count() const;
  size_t output_count() const;
  TensorDetails input(size_t index) const;
  /// The shape is current after `allocate`, or for a dynamic tensor after `run`.
  TensorDetails output(size_t index) const;

  void resize(size_t input_index, const Shape& shape);
  /// Does nothing unless it is the first call, or an input has been resized.
  void allocate();

  /// These four allocate first. The spans last until the next `resize` or `run`.
  std::span<std::byte> input_data(size_t index);
  /// New memory for a string input, whose size does not follow from its shape.
  std::span<std::byte> string_input_data(size_t index, size_t bytes);
  ByteView output_data(size_t index);
  void run();

  /// Zeroes the state that recurrent ops keep. Resource variables keep their values.
  void reset_variable_tensors();

  /// While it is set, a run fails before its next op. Any thread may call this, during a run too.
  void set_cancelled(bool is_cancelled);

  /// The nodes in the first subgraph's plan that are the delegates', or XNNPACK's if no delegate
  /// was given.
  int delegated_kernels() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace litejet::runtime
