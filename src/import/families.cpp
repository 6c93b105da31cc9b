#include "import/families.h"

#include <algorithm>

#include "host/op_names.h"
#include "import/left_out.h"
#include "import/lengths.h"

namespace litejet::import {

const std::vector<OpFamily>& families() {
  // Never destroyed: a delegate may still be in use while the process exits.
  static const auto* const all = new std::vector<OpFamily>{convolution_ops(),
                                                           matmul_ops(),
                                                           pooling_ops(),
                                                           window_ops(),
                                                           resize_ops(),
                                                           normalization_ops(),
                                                           recurrent_ops(),
                                                           element_by_element(unary_ops()),
                                                           element_by_element(binary_ops()),
                                                           bit_ops(),
                                                           reduction_ops(),
                                                           ordering_ops(),
                                                           element_by_element(conversion_ops()),
                                                           shape_ops(),
                                                           movement_ops(),
                                                           slicing_ops(),
                                                           spreading_ops(),
                                                           indexing_ops(),
                                                           windowed_indexing_ops(),
                                                           segment_ops(),
                                                           searching_ops(),
                                                           selection_ops(),
                                                           spectral_ops(),
                                                           audio_ops(),
                                                           detection_ops(),
                                                           landmark_ops(),
                                                           variable_ops(),
                                                           control_flow_ops(),
                                                           composite_ops()};
  return *all;
}

std::pair<const OpFamily&, const OpEntry&> find_op(const std::string& name, int builtin_code) {
  const std::string wanted =
      builtin_code == host::kCompositeCode ? host::builtin_name(builtin_code) : name;
  // Builtins are in capitals, and may not be imitated by a custom op.
  const bool looks_builtin =
      std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  if (builtin_code != host::kCustomCode || !looks_builtin) {
    for (const OpFamily& family : families()) {
      const auto entry = std::ranges::find(family.ops, wanted, &OpEntry::name);
      if (entry != family.ops.end()) return {family, *entry};
    }
  }
  for (const auto& [reason, ops] : left_out())
    require(std::ranges::count(split(ops, ' '), name) == 0, "{}", reason);
  fail("Litejet has no kernel for it");
}

}  // namespace litejet::import
