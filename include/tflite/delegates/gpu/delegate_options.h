/* The path that LiteRT gives this header. */
#include "../../../tensorflow/lite/delegates/gpu/delegate_options.h"
