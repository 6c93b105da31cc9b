// How the boxes of a suppression are shared out among threads.
#pragma once

#include <algorithm>

#include "base/integers.h"
#include "kernels/schedule.h"

namespace litejet::kernels {

struct SuppressionLayout {
  int64_t boxes = 0;
  int64_t picks = 0;
  int64_t threads = 1;
  int64_t unroll = 1;  ///< Boxes that a thread takes at once
  /// Above zero, a first try takes only a shortlist: the boxes that beat all of one of this many
  /// sets. If they give enough picks, no other box could have been among those.
  int64_t sets = 0;
  Work work;

  int64_t share() const { return ceil_div(boxes, threads); }
  int64_t rounds() const { return std::min(picks, boxes); }
  bool is_held() const { return share() <= unroll; }
};

/// Those that fit the device.
std::vector<SuppressionLayout> suppression_layouts(const Task& task);

}  // namespace litejet::kernels
