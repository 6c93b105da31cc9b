# CMake's FindJNI also wants AWT, which a headless JDK lacks. The NDK has jni.h in its sysroot.
if(NOT ANDROID)
  find_program(LITEJET_JAVAC javac HINTS $ENV{JAVA_HOME}/bin)
  file(REAL_PATH ${LITEJET_JAVAC} javac)
  cmake_path(GET javac PARENT_PATH jdk_programs)
  find_path(LITEJET_INCLUDE_JNI jni.h HINTS ${jdk_programs}/../include)
  if(SKBUILD OR NOT LITEJET_INCLUDE_JNI)
    message(STATUS "The JNI libraries are left out: they need a JDK, and are not for the wheel")
    return()
  endif()
  include_directories(SYSTEM ${LITEJET_INCLUDE_JNI} ${LITEJET_INCLUDE_JNI}/linux)
endif()

# The jars and the Android archive take their libraries from this folder.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/java/lib)

function(litejet_add_jni name stem)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${stem}.map)
  add_library(${name} SHARED ${stem}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined
    LINKER:--version-script=${exports} LINKER:--gc-sections)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports})
endfunction()

# It holds all of liblitejet.so, so that this one file replaces the stock one.
litejet_add_jni(tensorflowlite_gpu_jni gpu_jni litejet_core)
target_link_options(tensorflowlite_gpu_jni PRIVATE LINKER:-z,nodelete LINKER:--build-id)
install(TARGETS tensorflowlite_gpu_jni)

if(NOT ANDROID)
  litejet_add_jni(litejet_interpreter_jni interpreter_jni litejet_runtime)
endif()
