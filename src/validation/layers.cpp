#include "validation/layers.h"

#include <algorithm>
#include <set>

#include "runtime/model_editor.h"

namespace litejet::validation {
namespace {

using runtime::items;

/// Of the inner tensors that one run shows. Each is held several times over.
constexpr size_t kMostBytesShown = size_t{1} << 27;

/// The first subgraph, and which of its tensors can be taken out and put back.
class Layers {
 public:
  explicit Layers(const Model& model)
      : model_(model), graph_(runtime::subgraph(model)), ops_(items(graph_.operators())) {
    const auto is_fixed = [&](int tensor) {
      return tensor == host::kAbsent || fixed_.contains(tensor) ||
             !runtime::data_of(model, *graph_.tensors()->Get(tensor)).empty();
    };
    for (const schema::Operator* op : ops_) {
      const std::vector<int> reads = items(op->inputs());
      const bool gives_constants = (!reads.empty() && std::ranges::all_of(reads, is_fixed)) ||
                                   runtime::op_name(model, *op) == "SHAPE";
      for (const int tensor : items(op->outputs())) {
        if (gives_constants) {
          fixed_.insert(tensor);
        } else if (tensor != host::kAbsent && holds_real_numbers(details(tensor))) {
          shown_.insert(tensor);
        }
      }
    }
  }

  size_t count() const { return ops_.size(); }

  /// Where the stretch of ops that starts at `begin` ends.
  size_t end_of_stretch(size_t begin) const {
    size_t end = begin;
    for (size_t bytes = 0; end < ops_.size() && bytes < kMostBytesShown; ++end) {
      for (const int tensor : shown_outputs(end)) {
        const TensorDetails shown = details(tensor);
        bytes += element_count(shown.shape) * element_type(shown).size;
      }
    }
    return end;
  }

  /// False if it has to be done again, with fewer tensors shown.
  bool check(size_t begin, size_t end, const Setup& setup, const Samples& samples,
             LayerVerdicts& verdicts) {
    const Stretch stretch = cut(begin, end);
    if (stretch.results.empty()) return true;
    std::vector<int> wanted;
    std::ranges::copy_if(shown_, std::back_inserter(wanted), [&](int tensor) {
      return stretch.operands.contains(tensor) || std::ranges::count(stretch.results, tensor) > 0;
    });
    const std::vector<int> operands(stretch.operands.begin(), stretch.operands.end());
    const std::vector start(ops_.begin(), ops_.begin() + static_cast<int>(end));
    Runner runner(runtime::excerpt(model_, graph_, start, wanted), setup);
    Reference reference(runtime::cut_apart(model_, stretch.ops, operands, stretch.results));

    for (const Sample& sample : samples) {
      std::map<int, Value> values;
      for (size_t i = 0; i < sample.size(); ++i) values[graph_.inputs()->Get(i)] = sample[i];
      Samples shown = runner.run_all({sample});
      for (size_t i = 0; i < wanted.size(); ++i) values[wanted[i]] = std::move(shown[0][i]);
      // The runtime takes no empty input, so the CPU has to make such a tensor itself.
      const auto is_empty_operand = [&](int tensor) {
        return stretch.operands.contains(tensor) && values.at(tensor).data.empty();
      };
      if (std::erase_if(shown_, is_empty_operand) > 0) return false;
      Samples given(1);
      for (const int tensor : operands) given[0].push_back(values.at(tensor));
      Samples actual(1);
      for (const int tensor : stretch.results) actual[0].push_back(std::move(values.at(tensor)));
      const Answers answers = reference.answer(given, Runner::Shapes::Any);

      for (size_t k = 0; k < stretch.results.size(); ++k) {
        const Value& golden = answers.golden[0][k];
        if (actual[0][k].data == golden.data && actual[0][k].shape == golden.shape) continue;
        const size_t node = stretch.makers[k];
        const Rounding rounding{runner.allows_16_bits(), is_hybrid(node, stretch.results[k])};
        const OpVerdict verdict{node, runtime::op_name(model_, *ops_[node]),
                                judge(actual, answers, k, rounding)};
        if (!verdict.tensor.differs && verdict.tensor.error <= kLoosestUsefulLimit) continue;
        auto& first = verdict.tensor.differs ? verdicts.first_wrong : verdicts.first_in_doubt;
        if (!first || node < first->node) first = verdict;
      }
    }
    verdicts.count += std::set(stretch.makers.begin(), stretch.makers.end()).size();
    return true;
  }

 private:
  /// What the CPU runs to check some consecutive ops.
  struct Stretch {
    std::vector<const schema::Operator*> ops;
    std::set<int> operands;
    std::vector<int> results;
    std::vector<size_t> makers;  ///< The node of each result
  };

  TensorDetails details(int tensor) const { return details_of(*graph_.tensors()->Get(tensor)); }

  std::vector<int> shown_outputs(size_t node) const {
    std::vector<int> outputs = items(ops_[node]->outputs());
    std::erase_if(outputs, [&](int tensor) { return !shown_.contains(tensor); });
    return outputs;
  }

  /// Earlier ops come along where they make weights, handles or the like, or change state.
  Stretch cut(size_t begin, size_t end) const {
    const std::vector<int> inputs = items(graph_.inputs());
    Stretch stretch;
    for (size_t node = 0; node < end; ++node) {
      const std::vector<int> shown = shown_outputs(node);
      if (node < begin && !shown.empty() && shown.size() == ops_[node]->outputs()->size()) continue;
      stretch.ops.push_back(ops_[node]);
      for (const int tensor : items(ops_[node]->inputs())) {
        if (shown_.contains(tensor) || std::ranges::count(inputs, tensor) > 0) {
          stretch.operands.insert(tensor);
        }
      }
      if (node < begin) continue;
      stretch.results.insert(stretch.results.end(), shown.begin(), shown.end());
      stretch.makers.resize(stretch.results.size(), node);
    }
    return stretch;
  }

  /// Given floats and quantized weights, the CPU quantizes the floats too.
  bool is_hybrid(size_t node, int result) const {
    const std::vector<int> reads = items(ops_[node]->inputs());
    return reads.size() > 1 && !is_quantized(details(result)) &&
           std::ranges::any_of(reads, [&](int tensor) {
             return tensor != host::kAbsent && !shown_.contains(tensor) &&
                    is_quantized(details(tensor));
           });
  }

  const Model& model_;
  const schema::SubGraph& graph_;
  std::vector<const schema::Operator*> ops_;
  std::set<int> fixed_;
  std::set<int> shown_;
};

}  // namespace

LayerVerdicts check_layers(const Model& model, const Setup& setup, const Samples& samples) {
  Layers layers(model);
  LayerVerdicts verdicts;
  for (size_t begin = 0; begin < layers.count() && !verdicts.first_wrong;) {
    const size_t end = layers.end_of_stretch(begin);
    if (layers.check(begin, end, setup, samples, verdicts)) begin = end;
  }
  return verdicts;
}

}  // namespace litejet::validation
