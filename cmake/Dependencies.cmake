# Only headers are used here, so the library depends on nothing but the C library at run time.
add_library(litejet_dependencies INTERFACE)
find_package(Threads REQUIRED)
target_link_libraries(litejet_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
# No number is parsed from text, so FlexBuffers needs no locale object from its library.
target_compile_definitions(litejet_dependencies INTERFACE FLATBUFFERS_LOCALE_INDEPENDENT=0)

# Each header, and the package of Debian and Ubuntu that has it.
set(headers
  CL/cl.h=opencl-c-headers
  CLI/CLI.hpp=libcli11-dev
  EGL/egl.h=libegl-dev
  GLES3/gl31.h=libgles-dev
  flatbuffers/flexbuffers.h=libflatbuffers-dev
  fmt/core.h=libfmt-dev
  minizip/unzip.h=libminizip-dev
  nlohmann/json.hpp=nlohmann-json3-dev
  samplerate.h=libsamplerate0-dev
  sndfile.h=libsndfile1-dev
  spirv/unified1/spirv.hpp=spirv-headers
  stb/stb_image.h=libstb-dev
  vulkan/vulkan_core.h=libvulkan-dev
  xxhash.h=libxxhash-dev
  zlib.h=zlib1g-dev
)
set(missing)
set(packages)
foreach(entry IN LISTS headers)
  string(REGEX MATCH "(.*)=(.*)" _ ${entry})
  set(header ${CMAKE_MATCH_1})
  set(package ${CMAKE_MATCH_2})
  string(MAKE_C_IDENTIFIER "LITEJET_INCLUDE_${header}" folder)
  find_path(${folder} ${header})
  if(${folder})
    target_include_directories(litejet_dependencies SYSTEM INTERFACE ${${folder}})
  else()
    list(APPEND missing ${header})
    list(APPEND packages ${package})
  endif()
endforeach()
find_program(LITEJET_FLATC flatc)
if(NOT LITEJET_FLATC)
  list(APPEND missing flatc)
  list(APPEND packages flatbuffers-compiler)
endif()
if(missing)
  list(JOIN missing ", " missing)
  list(JOIN packages " " packages)
  message(FATAL_ERROR "The build lacks ${missing}. On Debian and Ubuntu, this installs them all:\n"
                      "  sudo apt-get install ${packages}")
endif()

# Sets `header` to the C++ that flatc writes in `folder`. Further arguments go to flatc.
function(litejet_compile_schema schema folder header)
  cmake_path(GET schema STEM name)
  set(${header} ${folder}/${name}_generated.h PARENT_SCOPE)
  add_custom_command(OUTPUT ${folder}/${name}_generated.h DEPENDS ${schema}
    COMMAND ${LITEJET_FLATC} --cpp ${ARGN} -o ${folder} ${CMAKE_CURRENT_SOURCE_DIR}/${schema})
endfunction()
