if(SKBUILD)
  install(TARGETS litejet LIBRARY DESTINATION litejet)
  return()
endif()

include(GNUInstallDirs)
install(TARGETS litejet EXPORT litejet)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT litejet FILE litejet-config.cmake NAMESPACE litejet::
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/litejet)
# The stock delegate's name, for programs that link or load it by that.
file(CREATE_LINK liblitejet.so ${PROJECT_BINARY_DIR}/libtensorflowlite_gpu_delegate.so SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/libtensorflowlite_gpu_delegate.so TYPE LIB)
