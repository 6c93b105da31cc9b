# A script. It fails if a file in ROOT/LAYER includes a folder of ROOT that is not in USES.
cmake_minimum_required(VERSION 3.22)

file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/${LAYER}/*.cpp ${ROOT}/${LAYER}/*.h)
foreach(file IN LISTS files)
  file(STRINGS ${ROOT}/${file} lines REGEX "^ *# *include *[\"<][^/\">]+/")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "[\"<]([^/]+)/" _ "${line}")
    set(folder ${CMAKE_MATCH_1})
    if(IS_DIRECTORY ${ROOT}/${folder} AND NOT folder STREQUAL LAYER AND NOT folder IN_LIST USES)
      message(SEND_ERROR "src/${file} includes ${folder}/, which the layer ${LAYER} does not use. "
                         "src/CMakeLists.txt lists the layers.")
    endif()
  endforeach()
endforeach()
