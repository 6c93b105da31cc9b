// Each fuzz target defines `fuzz`. Refusing the bytes with an Error is right; any other exception,
// a failed `expect`, or a sanitizer's report is a finding.
#pragma once

#include <cstdlib>

#include "base/bytes.h"
#include "base/error.h"

void fuzz(litejet::ByteView bytes);

inline void expect(bool condition) {
  if (!condition) std::abort();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    fuzz(std::as_bytes(std::span(data, size)));
  } catch (const litejet::Error& error) {
    expect(*error.what() != '\0');
  }
  return 0;
}
