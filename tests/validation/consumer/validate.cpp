// Usage: validate LOADER MODEL SETTINGS [INPUT]
// LOADER is path, buffer, fd or null, or one of those or pipe after "named ", to make it from a
// string. SETTINGS is "gpu", a file that holds ComputeSettings, or
// "choose", for which INPUT is the store. Prints a field of the results on each line.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <type_traits>

#include "litejet/choose.h"
#include "tensorflow/lite/experimental/acceleration/mini_benchmark/validator.h"

using namespace tflite::acceleration;

static_assert(!std::is_copy_constructible<Validator>::value, "");
static_assert(!std::is_move_constructible<Validator>::value, "");

namespace {

/// With the fd loader, the model comes after this many bytes of the file.
constexpr size_t kOffset = 13;

std::vector<char> read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// The string for CreateModelLoaderFromPath.
std::string name_for(const std::string& kind, const std::string& path) {
  static const std::vector<char> bytes = read(path);
  const auto field = [](size_t number) { return ":" + std::to_string(number); };
  if (kind == "buffer") {
    return kind + field(reinterpret_cast<size_t>(bytes.data())) + field(bytes.size());
  }
  if (kind == "fd") {
    return kind + field(open(path.c_str(), O_RDONLY)) + field(kOffset) +
           field(bytes.size() - kOffset);
  }
  std::array<int, 2> ends{};
  // The test's model fits in a pipe.
  if (kind == "pipe" && pipe(ends.data()) == 0 && write(ends[1], bytes.data(), bytes.size()) > 0) {
    return kind + field(ends[0]) + field(ends[1]) + field(bytes.size());
  }
  return path;
}

std::unique_ptr<ModelLoader> named_loader(const std::string& name) {
  std::unique_ptr<tflite::tools::ModelLoader> loader =
      tflite::tools::CreateModelLoaderFromPath(name);
  if (loader)
    std::printf("type\t%d\nloaded\t%d\n", static_cast<int>(loader->type()), loader->Init());
  return loader;
}

std::unique_ptr<ModelLoader> loader_for(const std::string& kind, const std::string& path) {
  if (kind.find("named ") == 0) return named_loader(name_for(kind.substr(6), path));
  if (kind == "null") return nullptr;
  if (kind == "path") return std::make_unique<PathModelLoader>(path);
  static const std::vector<char> bytes = read(path);
  if (kind == "buffer") return std::make_unique<BufferModelLoader>(bytes.data(), bytes.size());
  const int fd = open(path.c_str(), O_RDONLY);
  auto loader = std::make_unique<MmapModelLoader>(fd, kOffset, bytes.size() - kOffset);
  close(fd);
  return loader;
}

std::vector<char> gpu_settings() {
  tflite::ComputeSettingsT settings;
  settings.tflite_settings = std::make_unique<tflite::TFLiteSettingsT>();
  settings.tflite_settings->delegate = tflite::Delegate_GPU;
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(tflite::CreateComputeSettings(builder, &settings));
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

void print(const char* kind, const std::map<std::string, std::vector<char>>& outputs) {
  for (const auto& output : outputs) {
    std::printf("%s/%s\t", kind, output.first.c_str());
    for (const char byte : output.second) std::printf("%02x", byte & 0xFF);
    std::printf("\n");
  }
}

void print(const Validator::Results& results) {
  std::printf("ok\t%d\nprep\t%ld\nerror\t%d\nkernels\t%d\ntimes\t", results.ok,
              results.delegate_prep_time_us, results.delegate_error, results.delegated_kernels);
  for (const int64_t time : results.execution_time_us) std::printf("%ld ", time);
  for (const auto& metric : results.metrics) {
    std::printf("\nmetric/%s\t", metric.first.c_str());
    for (const float value : metric.second) std::printf("%g ", value);
  }
  std::printf("\n");
  print("golden", results.golden_inference_output);
  print("actual", results.actual_inference_output);
}

volatile std::sig_atomic_t stops = 0;

void choose(ModelLoader& model, const char* store) {
  std::signal(SIGTERM, [](int) { stops = stops + 1; });
  litejet::ChooseOptions options;
  options.allows_cpu = false;
  options.store_path = store;
  const litejet::Choice choice = litejet::Choose(model, options);
  std::raise(SIGTERM);
  std::printf("stops\t%d\n", stops);
  std::printf("status\t%d\nkeys\t%s\n", choice.status,
              choice.best < 0 ? "" : choice.candidates[choice.best].keys.c_str());
}

}  // namespace

int main(int count, char** words) {
  const std::string wanted = words[3];
  std::unique_ptr<ModelLoader> loader = loader_for(words[1], words[2]);
  if (loader) std::printf("init\t%d\n", loader->Init());
  if (wanted == "choose") {
    choose(*loader, words[4]);
    return 0;
  }
  const std::vector<char> settings = wanted == "gpu" ? gpu_settings() : read(wanted);
  Validator validator(std::move(loader),
                      flatbuffers::GetRoot<tflite::ComputeSettings>(settings.data()));
  if (count > 4) validator.AddSample({read(words[4])});
  std::printf("without results\t%d\n", validator.RunValidation(nullptr).status);
  Validator::Results results;
  const int64_t start = Validator::BootTimeMicros();
  const Validator::Status outcome = validator.RunValidation(&results);
  const MinibenchmarkStatus as_in_2021 = outcome;
  std::printf("status\t%d\nstage\t%d\n", as_in_2021, outcome.stage);
  std::printf("elapsed\t%ld\nnow\t%ld\ncause\t%s\n", Validator::BootTimeMicros() - start,
              Validator::WallTimeMicros(), validator.cause().c_str());
  print(results);
}
