// Where a model to validate comes from.
#ifndef LITEJET_MINI_BENCHMARK_MODEL_LOADER_H_
#define LITEJET_MINI_BENCHMARK_MODEL_LOADER_H_

#include <cstddef>
#include <memory>
#include <string>

#include "../../../delegates/gpu/delegate_options.h"
#include "status_codes.h"

namespace litejet {
class ModelSource;
}

namespace tflite {
namespace acceleration {

class LITEJET_EXPORT ModelLoader {
 public:
  virtual ~ModelLoader();

  /// Reads and verifies the model, unless that is done. Whatever takes a loader does it too.
  MinibenchmarkStatus Init();

 protected:
  explicit ModelLoader(litejet::ModelSource* source);

 private:
  friend class litejet::ModelSource;
  std::unique_ptr<litejet::ModelSource> source_;
};

class LITEJET_EXPORT PathModelLoader : public ModelLoader {
 public:
  explicit PathModelLoader(const std::string& path);
};

class LITEJET_EXPORT BufferModelLoader : public ModelLoader {
 public:
  /// The bytes must last until the model has been read.
  BufferModelLoader(const char* data, size_t size);
};

class LITEJET_EXPORT MmapModelLoader : public ModelLoader {
 public:
  /// Keeps a duplicate of `fd`, and leaves its position alone.
  MmapModelLoader(int fd, size_t offset, size_t size);
};

class LITEJET_EXPORT PipeModelLoader : public ModelLoader {
 public:
  /// Takes over `fd`, and reads `size` bytes from it.
  PipeModelLoader(int fd, size_t size);
};

}  // namespace acceleration

/// The same loaders as today's runtime has them. Their `Init` tells only whether it succeeded.
namespace tools {

class LITEJET_EXPORT ModelLoader : public acceleration::ModelLoader {
 public:
  enum class Type : int {
    kPathModelLoader,
    kBufferModelLoader,
    kMmapModelLoader,
    kPipeModelLoader
  };

  bool Init() { return acceleration::ModelLoader::Init() == acceleration::kMinibenchmarkSuccess; }
  Type type() const { return type_; }

 protected:
  ModelLoader(litejet::ModelSource* source, Type type)
      : acceleration::ModelLoader(source), type_(type) {}

 private:
  Type type_;
};

class LITEJET_EXPORT PathModelLoader : public ModelLoader {
 public:
  explicit PathModelLoader(const std::string& path);
};

class LITEJET_EXPORT BufferModelLoader : public ModelLoader {
 public:
  BufferModelLoader(const char* data, size_t size);
};

class LITEJET_EXPORT MmapModelLoader : public ModelLoader {
 public:
  MmapModelLoader(int fd, size_t offset, size_t size);
};

class LITEJET_EXPORT PipeModelLoader : public ModelLoader {
 public:
  PipeModelLoader(int fd, size_t size);
};

/// Takes "fd:FD:OFFSET:SIZE", "pipe:READ:WRITE:SIZE", "buffer:ADDRESS:SIZE" or a file's path. A
/// pipe's WRITE end is closed, unless it is negative. Null if a number is missing or malformed.
LITEJET_EXPORT std::unique_ptr<ModelLoader> CreateModelLoaderFromPath(const std::string& path);

}  // namespace tools

namespace acceleration {

inline std::unique_ptr<ModelLoader> CreateModelLoaderFromPath(const std::string& path) {
  return tools::CreateModelLoaderFromPath(path);
}

}  // namespace acceleration
}  // namespace tflite

#endif
