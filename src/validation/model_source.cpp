#include "validation/model_source.h"

#include <fcntl.h>

#include <charconv>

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

ModelSource* path_source(const std::string& path) {
  return new ModelSource(path, [=] { return runtime::read_file(path); });
}

ModelSource* buffer_source(const char* data, size_t size) {
  return new ModelSource("the buffer", [=] {
    require(data != nullptr || size == 0, "the model's buffer is null");
    const ByteView bytes = std::as_bytes(std::span(data, size));
    return Bytes(bytes.begin(), bytes.end());
  });
}

ModelSource* file_source(int fd, size_t offset, size_t size) {
  const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  const std::string name = text("descriptor {}", fd);
  const auto file = copy >= 0 ? std::make_shared<Descriptor>(copy, name) : nullptr;
  return new ModelSource("the file", [=] {
    require(file != nullptr, "{} is not open", name);
    expect(offset <= file->size(), kMinibenchmarkSeekToModelOffsetFailed,
           "{} has {} bytes, and the model is to start at {}", name, file->size(), offset);
    expect(size <= std::max(file->size() - offset, runtime::kLargestTables),
           kMinibenchmarkModelTooLarge, "{} does not hold a model of {} bytes", name, size);
    Bytes bytes(size);
    file->read(bytes, offset);
    return bytes;
  });
}

ModelSource* pipe_source(int fd, size_t size) {
  const std::string name = text("descriptor {}", fd);
  auto pipe = fd >= 0 ? std::make_shared<Descriptor>(fd, name) : nullptr;
  return new ModelSource("the pipe", [name, size, pipe = std::move(pipe)]() mutable {
    const std::shared_ptr<Descriptor> open = std::move(pipe);
    require(open != nullptr, "{} is not open", name);
    Bytes bytes(size);
    open->read(bytes);
    return bytes;
  });
}

/// Empty unless all of them are numbers.
std::vector<int64_t> numbers_in(std::span<const std::string> words) {
  std::vector<int64_t> numbers;
  for (const std::string& word : words) {
    const char* const end = word.data() + word.size();
    const auto [stop, error] = std::from_chars(word.data(), end, numbers.emplace_back());
    if (error != std::errc() || stop != end) return {};
  }
  return numbers;
}

}  // namespace
}  // namespace litejet

namespace tflite::acceleration {

ModelLoader::ModelLoader(litejet::ModelSource* source) : source_(source) {}

ModelLoader::~ModelLoader() = default;

MinibenchmarkStatus ModelLoader::Init() {
  std::string cause;
  return litejet::validation::status_of([&] { source_->load(); }, cause);
}

PathModelLoader::PathModelLoader(const std::string& path)
    : ModelLoader(litejet::path_source(path)) {}

BufferModelLoader::BufferModelLoader(const char* data, size_t size)
    : ModelLoader(litejet::buffer_source(data, size)) {}

MmapModelLoader::MmapModelLoader(int fd, size_t offset, size_t size)
    : ModelLoader(litejet::file_source(fd, offset, size)) {}

PipeModelLoader::PipeModelLoader(int fd, size_t size)
    : ModelLoader(litejet::pipe_source(fd, size)) {}

}  // namespace tflite::acceleration

namespace tflite::tools {

PathModelLoader::PathModelLoader(const std::string& path)
    : ModelLoader(litejet::path_source(path), Type::kPathModelLoader) {}

BufferModelLoader::BufferModelLoader(const char* data, size_t size)
    : ModelLoader(litejet::buffer_source(data, size), Type::kBufferModelLoader) {}

MmapModelLoader::MmapModelLoader(int fd, size_t offset, size_t size)
    : ModelLoader(litejet::file_source(fd, offset, size), Type::kMmapModelLoader) {}

PipeModelLoader::PipeModelLoader(int fd, size_t size)
    : ModelLoader(litejet::pipe_source(fd, size), Type::kPipeModelLoader) {}

std::unique_ptr<ModelLoader> CreateModelLoaderFromPath(const std::string& path) {
  const std::string kind = path.substr(0, path.find(':'));
  if (kind != "fd" && kind != "pipe" && kind != "buffer") {
    return std::make_unique<PathModelLoader>(path);
  }
  const std::vector<int64_t> numbers =
      litejet::numbers_in(litejet::split(path.substr(kind.size()), ':'));
  if (numbers.size() != (kind == "buffer" ? 2 : 3) || numbers.back() < 0) return nullptr;
  const auto size = static_cast<size_t>(numbers.back());
  if (kind == "buffer") {
    return std::make_unique<BufferModelLoader>(reinterpret_cast<const char*>(numbers[0]), size);
  }
  const int fd = static_cast<int>(numbers[0]);
  if (kind == "fd") return std::make_unique<MmapModelLoader>(fd, numbers[1], size);
  if (numbers[1] >= 0) close(static_cast<int>(numbers[1]));
  return std::make_unique<PipeModelLoader>(fd, size);
}

}  // namespace tflite::tools
