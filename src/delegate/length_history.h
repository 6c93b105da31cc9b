// Which axes of a partition's inputs change, and the capacities that suit them.
#pragma once

#include "import/partition.h"

namespace litejet {

class LengthHistory {
 public:
  /// `key` stands for the shapes of `inputs`, and for all else that an exact plan depends on.
  void note(const Hash& key, std::span<const import::Argument> inputs);
  /// A model starts with the shapes in its file, and many programs resize it just once.
  bool keeps_changing() const { return first_keys_.size() > 2; }

  /// For the inputs that were noted last.
  struct Fit {
    import::Capacities capacities;
    std::vector<int32_t> lengths;
  };
  Fit fit(std::span<const import::Argument> inputs) const;

 private:
  struct Axis {
    int64_t latest = 0;
    int64_t longest = 0;
    bool varies = false;
  };

  std::set<Hash> first_keys_;
  std::vector<std::vector<Axis>> axes_;  ///< Of each input
};

}  // namespace litejet
