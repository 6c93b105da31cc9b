# The stock headers have moved several times, and LiteRT has them all again under tflite/. At each of
# those paths this writes a header that includes Litejet's.

# The paths are within tensorflow/lite/.
function(litejet_offer_header own)
  set(folder ${PROJECT_BINARY_DIR}/generated/include)
  set(content "/* A path that the stock header has too. */\n#include \"tensorflow/lite/${own}\"\n")
  foreach(path ${own} ${ARGN})
    file(CONFIGURE OUTPUT ${folder}/tflite/${path} CONTENT "${content}")
    if(NOT path STREQUAL own)
      file(CONFIGURE OUTPUT ${folder}/tensorflow/lite/${path} CONTENT "${content}")
    endif()
  endforeach()
endfunction()

litejet_offer_header(delegates/gpu/delegate.h)
litejet_offer_header(delegates/gpu/delegate_options.h)

foreach(name c/delegate_plugin.h c/gpu_plugin.h)
  set(path acceleration/configuration/${name})
  litejet_offer_header(experimental/${path} ${path} core/${path} core/experimental/${path})
endforeach()
set(path acceleration/configuration/configuration_generated.h)
litejet_offer_header(experimental/${path} ${path})

set(path experimental/acceleration/mini_benchmark)
litejet_offer_header(${path}/model_loader.h tools/model_loader.h)
litejet_offer_header(${path}/status_codes.h)
litejet_offer_header(${path}/validator.h)
