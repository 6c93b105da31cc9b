// OpenCL 1.2, loaded at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>

#include "base/android.h"
#include "base/error.h"

namespace litejet::opencl {

#define LITEJET_OPENCL_FUNCTIONS(X) \
  X(clGetPlatformIDs)               \
  X(clGetPlatformInfo)              \
  X(clGetDeviceIDs)                 \
  X(clGetDeviceInfo)                \
  X(clCreateContext)                \
  X(clGetContextInfo)               \
  X(clRetainContext)                \
  X(clReleaseContext)               \
  X(clCreateCommandQueue)           \
  X(clReleaseCommandQueue)          \
  X(clCreateBuffer)                 \
  X(clGetMemObjectInfo)             \
  X(clReleaseMemObject)             \
  X(clCreateProgramWithSource)      \
  X(clCreateProgramWithBinary)      \
  X(clBuildProgram)                 \
  X(clGetProgramBuildInfo)          \
  X(clGetProgramInfo)               \
  X(clReleaseProgram)               \
  X(clCreateKernel)                 \
  X(clGetKernelWorkGroupInfo)       \
  X(clSetKernelArg)                 \
  X(clReleaseKernel)                \
  X(clEnqueueMapBuffer)             \
  X(clEnqueueUnmapMemObject)        \
  X(clEnqueueWriteBuffer)           \
  X(clEnqueueReadBuffer)            \
  X(clEnqueueCopyBuffer)            \
  X(clEnqueueMarkerWithWaitList)    \
  X(clEnqueueNDRangeKernel)         \
  X(clGetEventInfo)                 \
  X(clReleaseEvent)                 \
  X(clFlush)                        \
  X(clFinish)

struct Api {
  OpenClLibrary library;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define LITEJET_DECLARE(name) decltype(&::name) name = library.get<decltype(::name)>(#name);
  LITEJET_OPENCL_FUNCTIONS(LITEJET_DECLARE)
#undef LITEJET_DECLARE
};

inline void check(cl_int status, const char* action) {
  const bool lacks_memory =
      status <= CL_MEM_OBJECT_ALLOCATION_FAILURE && status >= CL_OUT_OF_HOST_MEMORY;
  require(status == CL_SUCCESS, "OpenCL could not {}: {}error {}", action,
          lacks_memory ? "out of memory or resources, " : "", status);
}

/// The value that a clGet...Info function gives for `subject`.
template <typename T, typename Query, typename Subject>
T query_value(Query query, Subject subject, cl_uint which) {
  T value{};
  check(query(subject, which, sizeof(T), static_cast<void*>(&value), nullptr), "answer a query");
  return value;
}

template <typename T, typename Query, typename... Subject>
std::vector<T> query_list(Query query, Subject... subject) {
  size_t size = 0;
  check(query(subject..., 0, nullptr, &size), "answer a query");
  std::vector<T> answer(size / sizeof(T));
  if (size > 0)
    check(query(subject..., size, static_cast<void*>(answer.data()), nullptr), "answer a query");
  return answer;
}

template <typename Query, typename... Subject>
std::string query_text(Query query, Subject... subject) {
  const std::vector<char> letters = query_list<char>(query, subject...);
  return {letters.begin(), std::ranges::find(letters, '\0')};
}

}  // namespace litejet::opencl
