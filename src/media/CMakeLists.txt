# The command loads the libraries for sound and archives through this module, when a file needs one.
# So it starts on a machine that lacks them, and auditwheel finds them to put in a wheel.
add_library(litejet_codecs MODULE codec_module.c)
# A cross-build has only their headers.
if(NOT CMAKE_CROSSCOMPILING)
  target_link_libraries(litejet_codecs PRIVATE minizip samplerate sndfile)
  target_link_options(litejet_codecs PRIVATE LINKER:--no-as-needed)
endif()
