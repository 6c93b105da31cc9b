#include "validation/model_source.h"

#include <fcntl.h>

#include "validation/descriptor.h"
#include "validation/failure.h"

namespace litejet {

using namespace validation;

const runtime::Model& ModelSource::load() {
  if (model_) return *model_;
  Bytes bytes = failing_as(kMinibenchmarkModelReadFailed, read_);
  try {
    return model_.emplace(std::move(bytes));
  } catch (const Error& error) {
    throw Failure(kMinibenchmarkModelBuildFailed, text("{}: {}", name_, error.what()));
  }
}

const runtime::Model& ModelSource::model_of(tflite::acceleration::ModelLoader& loader) {
  try {
    return loader.source_->load();
  } catch (const Failure& failure) {
    throw Failure(kMinibenchmarkModelInitFailed, failure.what());
  }
}

namespace {

std::function<Bytes()> reader_of(int fd, size_t offset, size_t size) {
  const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  const std::string name = text("descriptor {}", fd);
  const auto file = copy >= 0 ? std::make_shared<Descriptor>(copy, name) : nullptr;
  return [=] {
    require(file != nullptr, "{} is not open", name);
    expect(offset <= file->size(), kMinibenchmarkSeekToModelOffsetFailed,
           "{} has {} bytes, and the model is to start at {}", name, file->size(), offset);
    expect(size <= std::max(file->size() - offset, runtime::kLargestTables),
           kMinibenchmarkModelTooLarge, "{} does not hold a model of {} bytes", name, size);
    Bytes bytes(size);
    file->read(bytes, offset);
    return bytes;
  };
}

}  // namespace
}  // namespace litejet

namespace tflite::acceleration {

using litejet::ModelSource;

ModelLoader::ModelLoader(ModelSource* source) : source_(source) {}

ModelLoader::~ModelLoader() = default;

MinibenchmarkStatus ModelLoader::Init() {
  std::string cause;
  return litejet::validation::status_of([&] { source_->load(); }, cause);
}

PathModelLoader::PathModelLoader(const std::string& path)
    : ModelLoader(new ModelSource(path, [=] { return litejet::runtime::read_file(path); })) {}

BufferModelLoader::BufferModelLoader(const char* data, size_t size)
    : ModelLoader(new ModelSource("the buffer", [=] {
        litejet::require(data != nullptr || size == 0, "the model's buffer is null");
        const litejet::ByteView bytes = std::as_bytes(std::span(data, size));
        return litejet::Bytes(bytes.begin(), bytes.end());
      })) {}

MmapModelLoader::MmapModelLoader(int fd, size_t offset, size_t size)
    : ModelLoader(new ModelSource("the file", litejet::reader_of(fd, offset, size))) {}

}  // namespace tflite::acceleration
