if(SKBUILD)
  set_target_properties(LiteRtGpuAccelerator PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(litejet_command PROPERTIES INSTALL_RPATH $ORIGIN/..)
  # Like the library, the wheel's other parts need only the C library.
  foreach(target LiteRtGpuAccelerator litejet_command)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
  endforeach()
  install(TARGETS litejet LiteRtGpuAccelerator litejet_codecs litejet_command
          LIBRARY DESTINATION litejet RUNTIME DESTINATION litejet/bin)
  return()
endif()

install(TARGETS litejet litejet_validation EXPORT litejet)
install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/generated/include/ TYPE INCLUDE)

file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(litejet_command PROPERTIES INSTALL_RPATH $ORIGIN/${lib_from_bin})
install(TARGETS litejet_command)
install(TARGETS litejet_codecs DESTINATION ${CMAKE_INSTALL_LIBDIR})
# Off the loader's path, where every LiteRT program would find it.
set_target_properties(LiteRtGpuAccelerator PROPERTIES INSTALL_RPATH $ORIGIN/..)
install(TARGETS LiteRtGpuAccelerator DESTINATION ${CMAKE_INSTALL_LIBDIR}/litejet)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/litejet)
install(EXPORT litejet FILE litejet-config.cmake NAMESPACE litejet:: DESTINATION ${package_folder})
write_basic_package_version_file(litejet-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/litejet-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/litejet.pc.in litejet.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/litejet.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The stock delegate's name, for programs that link or load it by that.
file(CREATE_LINK liblitejet.so ${PROJECT_BINARY_DIR}/libtensorflowlite_gpu_delegate.so SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/libtensorflowlite_gpu_delegate.so TYPE LIB)
