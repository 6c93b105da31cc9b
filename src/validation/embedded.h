// Validation that a model carries, in the stock mini-benchmark's format.
#pragma once

#include <optional>

#include "validation/metrics.h"

namespace litejet::schema {
struct Operator;
struct SubGraph;
}  // namespace litejet::schema

namespace litejet::validation {

inline constexpr const char* kEntryName = "VALIDATION:main";
inline constexpr const char* kMetricsName = "VALIDATION:metrics";
inline constexpr const char* kCallOp = "validation/call";
inline constexpr const char* kDecodeOp = "validation/decode_jpeg";
inline constexpr std::string_view kMetricPrefix = "metrics/";

bool has_embedded_validation(const Model& model);

/// Walks the entry subgraph, whose custom ops no stock runtime has. Each tensor of it is held as a
/// slice for each sample.
class Embedded {
 public:
  struct Judgement {
    bool ok = false;
    Metrics metrics;
  };

  /// Goes as far as the call of the model. That needs no runtime, and trusts nothing in the bytes.
  explicit Embedded(Model model);

  const Samples& samples() const { return samples_; }
  bool has_metrics() const { return golden_count_ > 0; }

  /// The stored goldens, with the details of `actual`. Empty if they are left to the CPU.
  Samples goldens(const Samples& actual) const;
  /// Goes on from the call, through the metrics subgraph.
  Judgement judge(const Samples& actual, const Samples& golden);

 private:
  void check_entry();
  void evaluate(const schema::Operator& op);
  void decode(const schema::Operator& op);
  Samples gather(const schema::Operator& op);
  void scatter(const std::vector<int>& tensors, const Samples& results);
  const std::vector<Value>& slices_of(int tensor);
  ByteView stored_data(int tensor) const;

  Model model_;
  const schema::SubGraph* entry_ = nullptr;
  size_t call_ = 0;  ///< The op that calls the model
  size_t sample_count_ = 0;
  size_t golden_count_ = 0;
  Samples samples_;
  std::map<int, std::vector<Value>> slices_;
};

}  // namespace litejet::validation
