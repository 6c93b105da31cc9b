"""Runs the OpenCL kernel `k` of the argument in two threads, on a buffer of two integers."""

import ctypes
import sys
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p

ALL_DEVICES, READ_WRITE = c_uint64(0xFFFFFFFF), c_uint64(1)

# Oclgrind preloads its OpenCL functions.
opencl = ctypes.CDLL(None)


def create(name, *arguments):
    function = getattr(opencl, f"clCreate{name}")
    function.restype = c_void_p
    return c_void_p(function(*arguments, None))


platform, device = c_void_p(), c_void_p()
opencl.clGetPlatformIDs(1, byref(platform), None)
opencl.clGetDeviceIDs(platform, ALL_DEVICES, 1, byref(device), None)
context = create("Context", None, 1, byref(device), None, None)
queue = create("CommandQueue", context, device, c_uint64(0))
program = create("ProgramWithSource", context, 1, byref(c_char_p(sys.argv[1].encode())), None)
opencl.clBuildProgram(program, 0, None, None, None, None)
kernel = create("Kernel", program, b"k")
buffer = create("Buffer", context, READ_WRITE, c_size_t(8), None)
opencl.clSetKernelArg(kernel, 0, c_size_t(ctypes.sizeof(buffer)), byref(buffer))
opencl.clEnqueueNDRangeKernel(queue, kernel, 1, None, byref(c_size_t(2)), None, 0, None, None)
sys.exit(opencl.clFinish(queue))
