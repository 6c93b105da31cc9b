// The real delegate with a fault, which FAULT names. Each application adds its precision to
// FAULT_LOG.
//   corrupt N, poison N   The weights of node N are shifted, or are NaN. These may follow:
//     ... in P P          only at these precisions
//     ... while fused     only where no inner tensor is an output
//   crash P, hang P       At precision P
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <list>
#include <string>
#include <vector>

#include "host/abi.h"
#include "litejet/litejet.h"
#include "tensorflow/lite/experimental/acceleration/configuration/c/gpu_plugin.h"

namespace {

namespace host = litejet::host;

constexpr int kErrorCode = 42;

struct Faulty {
  explicit Faulty(TfLiteDelegate* wrapped) : real(wrapped) { handle.flags = real->flags; }

  static host::Status apply(host::Context* context, TfLiteDelegate* handle);

  TfLiteDelegate* real;
  TfLiteDelegate handle{.data = this, .prepare = apply};
  std::list<std::vector<char>> weights;
};

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string precision_of(const TfLiteDelegate* delegate) {
  char* const text = LitejetDelegateReport(delegate);
  std::string report = text;
  LitejetFreeText(text);
  const std::string key = "\"precision\":\"";
  report.erase(0, report.find(key) + key.size());
  return report.substr(0, report.find('"'));
}

const host::Node& node_at(host::Context* context, int index) {
  host::Node* node = nullptr;
  host::Registration* kernel = nullptr;
  context->get_node(context, index, &node, &kernel);
  return *node;
}

/// As they are stored, before any op that unpacks them.
host::Tensor& weights_of(host::Context* context, int index) {
  int tensor = node_at(context, index).inputs->items()[1];
  while (index-- > 0) {
    const host::Node& node = node_at(context, index);
    if (std::ranges::count(node.outputs->items(), tensor) > 0) tensor = node.inputs->items()[0];
  }
  return context->tensors[tensor];
}

bool has_one_output(host::Context* context, const host::IntArray* plan) {
  host::DelegateParams* partitions = nullptr;
  int count = 0;
  context->preview_partitions(context, plan, &partitions, &count);
  return partitions->outputs->size == 1;
}

void spoil(host::Context* context, const std::string& fault, std::vector<char>& copy) {
  const int index = std::stoi(fault.substr(fault.find(' ')));
  const host::IntArray* plan = nullptr;
  context->get_execution_plan(context, &plan);
  if (index >= plan->size) return;
  if (fault.ends_with("while fused") && !has_one_output(context, plan)) return;
  host::Tensor& weights = weights_of(context, index);
  if (weights.allocation != host::Allocation::Constant) std::abort();
  copy.assign(static_cast<char*>(weights.data), static_cast<char*>(weights.data) + weights.bytes);
  std::rotate(copy.begin(), copy.begin() + sizeof(float), copy.end());
  if (fault.starts_with("poison")) std::ranges::fill(copy, '\xFF');
  weights.data = copy.data();
}

host::Status Faulty::apply(host::Context* context, TfLiteDelegate* handle) {
  Faulty& self = *static_cast<Faulty*>(handle->data);
  const std::string fault = variable("FAULT");
  const std::string precision = precision_of(self.real);
  std::ofstream(variable("FAULT_LOG"), std::ios::app) << precision << '\n';
  if (fault.find("crash " + precision) != std::string::npos) std::abort();
  while (fault.find("hang " + precision) != std::string::npos) pause();
  const bool is_spared =
      fault.find(" in ") != std::string::npos && fault.find(precision) == std::string::npos;
  if ((fault.starts_with("corrupt ") || fault.starts_with("poison ")) && !is_spared) {
    spoil(context, fault, self.weights.emplace_back());
  }
  return self.real->prepare(context, self.real);
}

}  // namespace

extern "C" {

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                              size_t count, void (*)(const char*)) {
  std::string list = "allow_software=1;dynamic=1";
  for (size_t i = 0; i < count; ++i) list.append(";").append(keys[i]).append("=").append(values[i]);
  return &(new Faulty(LitejetDelegateCreate(nullptr, list.c_str())))->handle;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* handle) {
  auto* const faulty = static_cast<Faulty*>(handle->data);
  TfLiteGpuDelegateV2Delete(faulty->real);
  delete faulty;
}

const TfLiteDelegatePlugin* TfLiteGpuDelegatePluginCApi() {
  static constexpr TfLiteDelegatePlugin kPlugin{
      [](const void* settings) {
        const auto real = reinterpret_cast<decltype(&TfLiteGpuDelegatePluginCApi)>(
            dlsym(RTLD_NEXT, "TfLiteGpuDelegatePluginCApi"));
        return &(new Faulty(real()->create(settings)))->handle;
      },
      tflite_plugin_destroy_delegate, [](TfLiteDelegate*) { return kErrorCode; }};
  return &kPlugin;
}

}  // extern "C"
