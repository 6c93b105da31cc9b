// TensorFlow Lite's C API, as in libtensorflowlite_c.so.
#include <algorithm>
#include <utility>

#include "host/int_array.h"
#include "runtime/interpreter.h"
#include "runtime/schema.h"

namespace litejet::runtime {
namespace {

constexpr const char* kCreateInterpreter = "TfLiteInterpreterCreate";

class Classic : public Interpreter {
 public:
  Classic(const Blueprint& blueprint, Owned model, Owned interpreter)
      : library_(blueprint.library),
        observer_(blueprint.observer),
        signatures_(items(blueprint.model.root().signatures())),
        model_(std::move(model)),
        interpreter_(std::move(interpreter)) {
    for (const schema::Signature* signature : signatures_) {
      runners_.emplace_back(
          library_.get<void*(void*, const char*)>("TfLiteInterpreterGetSignatureRunner")(
              interpreter_.get(), signature->key()->c_str()),
          library_.get<void(void*)>("TfLiteSignatureRunnerDelete"));
    }
  }

  bool is_built() const {
    return std::ranges::all_of(runners_, [](const Owned& runner) { return runner != nullptr; });
  }

  bool resize(size_t entry, size_t input, const Shape& shape) override {
    const auto rank = static_cast<int32_t>(shape.size());
    if (entry == 0) {
      return library_.get<host::Status(void*, int32_t, const int*, int32_t)>(
                 "TfLiteInterpreterResizeInputTensor")(interpreter_.get(),
                                                       static_cast<int32_t>(input), shape.data(),
                                                       rank) == host::Status::Ok;
    }
    // A signature lets only open sizes change, so all of them look open meanwhile.
    const schema::NamedTensor& named = *signatures_[entry]->inputs()->Get(input);
    const auto declared = [&]() -> const host::IntArray*& {
      return observer_.tensors(entry)[named.tensor()].dims_signature;
    };
    const host::OwnedIntArray all_open = host::make_int_array(Shape(shape.size(), -1));
    const host::IntArray* const original = std::exchange(declared(), all_open.get());
    const host::Status status = library_.get<host::Status(void*, const char*, const int*, int32_t)>(
        "TfLiteSignatureRunnerResizeInputTensor")(runners_[entry].get(), named.name()->c_str(),
                                                  shape.data(), rank);
    declared() = original;
    return status == host::Status::Ok;
  }

  bool allocate(size_t entry) override {
    return allocate_(runners_[entry].get()) == host::Status::Ok;
  }
  bool invoke(size_t entry) override { return invoke_(runners_[entry].get()) == host::Status::Ok; }

  /// The runtime forgets it when the next run starts.
  void set_cancelled(bool is_cancelled) override {
    if (is_cancelled) cancel_(interpreter_.get());
  }

 private:
  using Step = host::Status(void*);

  const SharedLibrary& library_;
  Observer& observer_;
  std::vector<const schema::Signature*> signatures_;
  Owned model_;
  Owned interpreter_;
  std::vector<Owned> runners_;
  Step* allocate_ = library_.get<Step>("TfLiteSignatureRunnerAllocateTensors");
  Step* invoke_ = library_.get<Step>("TfLiteSignatureRunnerInvoke");
  Step* cancel_ = library_.get<Step>("TfLiteInterpreterCancel");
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
  library.get<host::Status(void*, bool)>("TfLiteInterpreterOptionsEnableCancellation")(
      options.get(), true);
  using Reporter = void(void*, const char*, va_list);
  library.get<void(void*, Reporter*, void*)>("TfLiteInterpreterOptionsSetErrorReporter")(
      options.get(),
      [](void*, const char* format, va_list values) { note_message(format, values); }, nullptr);
  const auto add = library.get<void(void*, TfLiteDelegate*)>("TfLiteInterpreterOptionsAddDelegate");
  add(options.get(), blueprint.observer.first());
  add(options.get(), blueprint.observer.last());
  Owned interpreter =
      own(library.get<void*(void*, void*)>(kCreateInterpreter)(model.get(), options.get()),
          "TfLiteInterpreterDelete");
  if (!interpreter) return nullptr;
  auto classic = std::make_unique<Classic>(blueprint, std::move(model), std::move(interpreter));
  return classic->is_built() ? std::move(classic) : nullptr;
}

}  // namespace litejet::runtime
