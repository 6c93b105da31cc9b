# Only headers are used here, so the library depends on nothing but the C library at run time.
add_library(litejet_dependencies INTERFACE)
find_package(Threads REQUIRED)
target_link_libraries(litejet_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
# No number is parsed from text, so FlexBuffers needs no locale object from its library.
target_compile_definitions(litejet_dependencies INTERFACE FLATBUFFERS_LOCALE_INDEPENDENT=0)

# Each header of the library, and the package of Debian and Ubuntu that has it.
set(headers
  CL/cl.h=opencl-c-headers
  flatbuffers/flexbuffers.h=libflatbuffers-dev
  fmt/core.h=libfmt-dev
  nlohmann/json.hpp=nlohmann-json3-dev
  spirv/unified1/spirv.hpp=spirv-headers
  xxhash.h=libxxhash-dev
)
if(ANDROID)
  set(outside_the_ndk NO_CMAKE_FIND_ROOT_PATH)
else()
  list(APPEND headers
    # The NDK has its own of these.
    EGL/egl.h=libegl-dev
    GLES3/gl31.h=libgles-dev
    vulkan/vulkan_core.h=libvulkan-dev
    # Only the library's clients use these.
    CLI/CLI.hpp=libcli11-dev
    minizip/unzip.h=libminizip-dev
    samplerate.h=libsamplerate0-dev
    sndfile.h=libsndfile1-dev
    stb/stb_image.h=libstb-dev
    zlib.h=zlib1g-dev
  )
endif()
set(missing)
set(packages)
foreach(entry IN LISTS headers)
  string(REGEX MATCH "(.*)=(.*)" _ ${entry})
  set(header ${CMAKE_MATCH_1})
  set(package ${CMAKE_MATCH_2})
  string(MAKE_C_IDENTIFIER "LITEJET_INCLUDE_${header}" folder)
  find_path(${folder} ${header} ${outside_the_ndk})
  if(NOT ${folder})
    list(APPEND missing ${header})
    list(APPEND packages ${package})
  elseif(ANDROID)
    # That folder also holds this machine's C library, so only the package is taken from it.
    string(REGEX MATCH "[^/]+" name ${header})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
    file(CREATE_LINK ${${folder}}/${name} ${PROJECT_BINARY_DIR}/packages/${name} SYMBOLIC)
    target_include_directories(litejet_dependencies SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/packages)
  else()
    target_include_directories(litejet_dependencies SYSTEM INTERFACE ${${folder}})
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
