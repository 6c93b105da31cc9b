// Prints docs/ops.md from the importers' own tables.
#include <iostream>

#include "import/families.h"
#include "import/left_out.h"

namespace {

constexpr const char* kIntroduction = R"(# Ops

<!-- Generated: build/dev/tools/print_ops > docs/ops.md -->

Every back end takes the same ops, at any rank up to 8. Data may be constant or computed. An operand
that sets a shape must be known to the host, unless the op [follows lengths](shapes.md).
An op that is not listed, whose types or attributes do not fit, or whose version is newer than in
ai-edge-litert 2.3, stays on the CPU, and the [report](options.md#the-report) says why.
[Results](results.md) covers precision and limits.

The types are those of an op's main input.

| Name | Tensor types |
|---|---|
| float | float32, float16 |
| q8 | Quantized int8 and uint8; int4 constants |
| q16 | Quantized int16 |
| int | int32, int64 |
| small int | int8, uint8 and int16 with no scale |
| unsigned | uint16, uint32 |
| bool, complex | bool, complex64 |

Convolutions and products of floats also take float16, int8, int4, blockwise and sparse weights.
)";

}  // namespace

int main() {
  using litejet::text;
  std::cout << kIntroduction;
  for (const litejet::import::OpFamily& family : litejet::import::families()) {
    std::cout << text("\n## {}\n\n| Op | Types | Notes |\n|---|---|---|\n", family.title);
    for (const litejet::import::OpEntry& op : family.ops) {
      const bool takes_all = op.kinds == litejet::import::kAnyKind;
      std::cout << text("| {} | {} | {} |\n", op.name,
                        takes_all ? "all" : litejet::import::describe_kinds(op.kinds), op.note);
    }
  }
  std::cout << "\n## Left to the CPU\n\nThese are all the other builtin ops.\n\n| Ops | Reason "
               "|\n|---|---|\n";
  for (const auto& [reason, ops] : litejet::import::left_out())
    std::cout << text("| {} | {} |\n", litejet::join(litejet::split(ops, ' ')), reason);
}
