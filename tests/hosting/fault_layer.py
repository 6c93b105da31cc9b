"""Controls tests/native/fault_layer.cpp, in a process that `isolated` started with it."""

import ctypes
from collections import Counter

from litejet._library import native, take_json

CONTEXTS = ("cuDevicePrimaryCtxRetain", "clCreateContext", "vkCreateDevice", "eglCreateContext")
VULKAN_OBJECTS = (
    "Buffer ShaderModule DescriptorSetLayout PipelineLayout PipelineCache DescriptorPool "
    "CommandPool Fence"
)
# The functions that give out each kind of object, and the one that takes it back.
OBJECTS = {
    "cuCtxPushCurrent_v2": "cuCtxPopCurrent_v2",
    "cuModuleLoadData": "cuModuleUnload",
    "cuMemAlloc_v2": "cuMemFree_v2",
    "cuMemHostAlloc": "cuMemFreeHost",
    "cuStreamCreate": "cuStreamDestroy_v2",
    "cuGraphCreate": "cuGraphDestroy",
    "cuGraphInstantiateWithFlags": "cuGraphExecDestroy",
    "nvrtcCreateProgram": "nvrtcDestroyProgram",
    "clRetainContext": "clReleaseContext",
    "clCreateCommandQueue": "clReleaseCommandQueue",
    "clCreateBuffer": "clReleaseMemObject",
    "clCreateProgramWithSource clCreateProgramWithBinary": "clReleaseProgram",
    "clCreateKernel": "clReleaseKernel",
    "clEnqueueMapBuffer": "clEnqueueUnmapMemObject",
    "clEnqueueReadBuffer clEnqueueMarkerWithWaitList": "clReleaseEvent",
    "vkAllocateMemory": "vkFreeMemory",
    "vkCreateComputePipelines": "vkDestroyPipeline",
    **{f"vkCreate{kind}": f"vkDestroy{kind}" for kind in VULKAN_OBJECTS.split()},
    "glCreateShader": "glDeleteShader",
    "glCreateProgram": "glDeleteProgram",
    "glGenBuffers": "glDeleteBuffers",
    "glMapBufferRange": "glUnmapBuffer",
    "glFenceSync": "glDeleteSync",
}


def fail(name, calls_to_spare=0, loses_device=False):
    native().LitejetTestFail(name.encode(), calls_to_spare, loses_device)


def can_fail(name):
    """Many of Vulkan's functions return nothing."""
    native().LitejetTestCanFail.restype = ctypes.c_bool
    return native().LitejetTestCanFail(name.encode())


def heal():
    """Ends the fault, and tells whether it had struck."""
    native().LitejetTestHasStruck.restype = ctypes.c_bool
    has_struck = native().LitejetTestHasStruck()
    fail("")
    return has_struck


def calls():
    native().LitejetTestCalls.restype = ctypes.c_void_p
    return Counter(take_json(native().LitejetTestCalls()))


def calling_threads():
    """How many have ever called a driver."""
    return native().LitejetTestCallingThreads()


def contexts_made():
    return sum(calls()[name] for name in CONTEXTS)


def live_objects():
    made = calls()
    balance = {
        release: sum(made[name] for name in creators.split()) - made[release]
        for creators, release in OBJECTS.items()
    }
    return {release: count for release, count in balance.items() if count}
