#include "import/partition.h"

#include <algorithm>

#include "base/parallel.h"

namespace litejet::import {

Partition::Partition(Ops ops, std::vector<int> outputs)
    : ops_(std::move(ops)), outputs_(std::move(outputs)), sources_(ops_), variables_(ops_) {
  std::set<int> seen;
  for (const auto& op : ops_) {
    ops_by_node_[op->index()] = op.get();
    for (const std::optional<TensorInfo>& input : op->inputs()) {
      if (!input || input->constant || !seen.insert(input->index).second) continue;
      inputs_.push_back({input->index, input->type, sources_.deciding.contains(input->index)});
    }
    for (const TensorInfo& output : op->outputs()) {
      seen.insert(output.index);
      if (output.is(kHandle)) std::erase(outputs_, output.index);
    }
    for (const int state : op->updated()) {
      if (std::ranges::find(outputs_, state) == outputs_.end()) outputs_.push_back(state);
    }
  }
}

const std::string& Partition::op_name(int origin) const { return ops_by_node_.at(origin)->name(); }

bool Partition::has_live_outputs() const {
  return std::ranges::any_of(outputs_, [&](int output) { return sources_.live.contains(output); });
}

Hash Partition::fingerprint() const {
  std::vector<Hash> hashes(ops_.size());
  parallel_for(ops_.size(), [&](size_t i) { ops_[i]->add_to(hashes[i]); });
  return Hash().add_all(hashes).add_all(outputs_);
}

}  // namespace litejet::import
