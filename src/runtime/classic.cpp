// TensorFlow Lite's C API, as in libtensorflowlite_c.so.
#include "runtime/interpreter.h"

namespace litejet::runtime {
namespace {

constexpr const char* kCreateInterpreter = "TfLiteInterpreterCreate";

class Classic : public Interpreter {
 public:
  Classic(const SharedLibrary& library, Owned model, Owned interpreter)
      : library_(library), model_(std::move(model)), interpreter_(std::move(interpreter)) {}

  bool resize(size_t input, const Shape& shape) override {
    return library_.get<host::Status(void*, int32_t, const int*, int32_t)>(
               "TfLiteInterpreterResizeInputTensor")(
               interpreter_.get(), static_cast<int32_t>(input), shape.data(),
               static_cast<int32_t>(shape.size())) == host::Status::Ok;
  }
  bool allocate() override { return allocate_(interpreter_.get()) == host::Status::Ok; }
  bool invoke() override { return invoke_(interpreter_.get()) == host::Status::Ok; }

 private:
  using Step = host::Status(void*);

  const SharedLibrary& library_;
  Owned model_;
  Owned interpreter_;
  Step* allocate_ = library_.get<Step>("TfLiteInterpreterAllocateTensors");
  Step* invoke_ = library_.get<Step>("TfLiteInterpreterInvoke");
};

}  // namespace

bool is_classic(const SharedLibrary& library) {
  return library.find(kCreateInterpreter) != nullptr;
}

std::unique_ptr<Interpreter> open_classic(const Blueprint& blueprint) {
  const SharedLibrary& library = blueprint.library;
  const auto own = [&](void* object, const char* deleter) {
    return Owned(object, library.get<void(void*)>(deleter));
  };
  const ByteView bytes = blueprint.model.bytes();
  Owned model =
      own(library.get<void*(const void*, size_t)>("TfLiteModelCreate")(bytes.data(), bytes.size()),
          "TfLiteModelDelete");
  if (!model) return nullptr;

  const Owned options = own(library.get<void*()>("TfLiteInterpreterOptionsCreate")(),
                            "TfLiteInterpreterOptionsDelete");
  library.get<void(void*, int32_t)>("TfLiteInterpreterOptionsSetNumThreads")(
      options.get(), blueprint.options.threads);
  const auto add = library.get<void(void*, TfLiteDelegate*)>("TfLiteInterpreterOptionsAddDelegate");
  add(options.get(), blueprint.observer.first());
  add(options.get(), blueprint.observer.last());
  Owned interpreter =
      own(library.get<void*(void*, void*)>(kCreateInterpreter)(model.get(), options.get()),
          "TfLiteInterpreterDelete");
  if (!interpreter) return nullptr;
  return std::make_unique<Classic>(library, std::move(model), std::move(interpreter));
}

}  // namespace litejet::runtime
