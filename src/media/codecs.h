// The functions of libsndfile, libsamplerate and minizip, which are loaded on their first use.
#pragma once

namespace litejet::media {

/// Throws how to get the libraries.
void* find_codec(const char* name);

#define LITEJET_CODEC(name) reinterpret_cast<decltype(&(name))>(find_codec(#name))

}  // namespace litejet::media
