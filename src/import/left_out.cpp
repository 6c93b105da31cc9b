#include "import/left_out.h"

#include <array>

namespace litejet::import {
namespace {

constexpr auto kLeftOut = std::to_array<LeftOut>({
    {"it works on strings", "SKIP_GRAM"},
    {"its table is the host's, and maps strings to numbers or back",
     "HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE"},
    {"it fingerprints raw bytes, such as strings, and sums in float64", "LSH_PROJECTION"},
    {"it draws random numbers",
     "MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM STABLEHLO_RNG_BIT_GENERATOR"},
    {"the stock runtime has no kernel for it, and loads no model that has it",
     "CALL CONCAT_EMBEDDINGS STABLEHLO_ABS STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CBRT "
     "STABLEHLO_CLAMP STABLEHLO_COMPARE STABLEHLO_CONCATENATE STABLEHLO_CONVERT "
     "STABLEHLO_CONVOLUTION STABLEHLO_COSINE STABLEHLO_CUSTOM_CALL STABLEHLO_DIVIDE "
     "STABLEHLO_DOT_GENERAL STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE "
     "STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_IOTA STABLEHLO_LOG STABLEHLO_LOGISTIC "
     "STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REDUCE STABLEHLO_REMAINDER "
     "STABLEHLO_RESHAPE STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SLICE STABLEHLO_SORT "
     "STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_TRANSPOSE STABLEHLO_WHILE"},
});

}  // namespace

std::span<const LeftOut> left_out() { return kLeftOut; }

}  // namespace litejet::import
