"""An application's own context and buffers on each API, through ctypes."""

import ctypes
import functools
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

import numpy as np


def address(array):
    return c_void_p(array.ctypes.data)


class Cuda:
    kind = 1

    def __init__(self, software):
        self.api = ctypes.CDLL("libcuda.so.1")
        context = c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxPushCurrent_v2", context)

    def call(self, name, *arguments):
        assert getattr(self.api, name)(*arguments) == 0, name

    def share_with(self, library, delegate):
        return True

    def allocate(self, size):
        pointer = c_uint64()
        self.call("cuMemAlloc_v2", byref(pointer), c_size_t(size))
        return pointer.value

    def write(self, handle, array):
        self.copy("cuMemcpyHtoDAsync_v2", c_uint64(handle), address(array), array)

    def read_into(self, handle, array):
        self.copy("cuMemcpyDtoHAsync_v2", address(array), c_uint64(handle), array)

    def copy(self, name, target, source, array):
        self.call(name, target, source, c_size_t(array.nbytes), None)
        self.call("cuStreamSynchronize", None)


class OpenCl:
    kind = 2
    CPU, GPU = 2, 4
    READ_WRITE, WRITE_ONLY, READ_ONLY = 1, 2, 4

    def __init__(self, software):
        self.api = ctypes.CDLL("libOpenCL.so.1")
        platforms, count, device = (c_void_p * 16)(), c_uint(), c_void_p()
        self.api.clGetPlatformIDs(len(platforms), platforms, byref(count))
        wanted = c_uint64(self.CPU if software else self.GPU)
        assert any(
            self.api.clGetDeviceIDs(c_void_p(platform), wanted, 1, byref(device), None) == 0
            for platform in platforms[: count.value]
        )
        self.context = self.create("Context", None, 1, byref(device), None, None)
        self.queue = self.create("CommandQueue", self.context, device, c_uint64(0))

    def create(self, name, *arguments):
        function, status = getattr(self.api, f"clCreate{name}"), c_int()
        function.restype = c_void_p
        created = c_void_p(function(*arguments, byref(status)))
        assert status.value == 0, name
        return created

    def share_with(self, library, delegate):
        return library.LitejetDelegateUseOpenClContext(delegate, self.context)

    def allocate(self, size, flags=READ_WRITE):
        return self.create("Buffer", self.context, c_uint64(flags), c_size_t(size), None).value

    def write(self, handle, array):
        self.copy(self.api.clEnqueueWriteBuffer, handle, array)

    def read_into(self, handle, array):
        self.copy(self.api.clEnqueueReadBuffer, handle, array)

    def copy(self, enqueue, handle, array):
        whole = c_size_t(0), c_size_t(array.nbytes), address(array)
        assert enqueue(self.queue, c_void_p(handle), 1, *whole, 0, None, None) == 0
        assert self.api.clFinish(self.queue) == 0


def struct(*fields):
    """A C struct of these values, where a plain integer has 32 bits."""
    values = [c_uint(field) if isinstance(field, int) else field for field in fields]
    layout = [(f"field{i}", type(value)) for i, value in enumerate(values)]
    return ctypes.pointer(type("Struct", (ctypes.Structure,), {"_fields_": layout})(*values))


class Vulkan:
    """Its device has no optional feature, and its buffers are in memory that the host sees."""

    kind = 4
    APPLICATION, INSTANCE, QUEUE, DEVICE, MEMORY, BUFFER = 0, 1, 2, 3, 5, 12
    VERSION, CPU, STORAGE_AND_TRANSFERS, VISIBLE_AND_COHERENT = 1 << 22 | 1 << 12, 4, 0x23, 6
    NULL = c_void_p()

    def __init__(self, software):
        self.api, self.mapped, null = ctypes.CDLL("libvulkan.so.1"), {}, self.NULL
        about = struct(self.APPLICATION, null, null, 0, null, 0, self.VERSION)
        wanted = struct(self.INSTANCE, null, 0, about, 0, null, 0, null)
        self.instance = self.create("vkCreateInstance", wanted, None)
        devices, count = (c_void_p * 16)(), c_uint(16)
        self.api.vkEnumeratePhysicalDevices(self.instance, byref(count), devices)
        self.physical = next(
            device
            for device in map(c_void_p, devices[: count.value])
            if (self.words("vkGetPhysicalDeviceProperties", device)[4] == self.CPU) == software
        )
        queue = struct(self.QUEUE, null, 0, 0, 1, ctypes.pointer(ctypes.c_float(1)))
        wanted = struct(self.DEVICE, null, 0, 1, queue, 0, null, 0, null, null)
        self.context = self.create("vkCreateDevice", self.physical, wanted, None)

    def create(self, name, *arguments):
        created = c_void_p()
        assert getattr(self.api, name)(*arguments, byref(created)) == 0, name
        return created

    def words(self, name, *arguments):
        answer = (c_uint * 256)()
        getattr(self.api, name)(*arguments, answer)
        return answer

    def share_with(self, library, delegate):
        given = struct(self.instance, self.physical, self.context, 0, 0, 0)
        return library.LitejetDelegateUseVulkanDevice(delegate, given)

    def allocate(self, size):
        device, null, zero = self.context, self.NULL, c_uint64(0)
        wanted = struct(
            self.BUFFER, null, 0, c_uint64(size), self.STORAGE_AND_TRANSFERS, 0, 0, null
        )
        buffer = self.create("vkCreateBuffer", device, wanted, None)
        needs = self.words("vkGetBufferMemoryRequirements", device, buffer)
        flags = self.words("vkGetPhysicalDeviceMemoryProperties", self.physical)[1:65:2]
        index = next(
            i for i in range(32) if needs[4] >> i & 1 and not self.VISIBLE_AND_COHERENT & ~flags[i]
        )
        wanted = struct(self.MEMORY, null, c_uint64(needs[0]), index)
        memory = self.create("vkAllocateMemory", device, wanted, None)
        assert self.api.vkBindBufferMemory(device, buffer, memory, zero) == 0
        self.mapped[buffer.value] = self.create(
            "vkMapMemory", device, memory, zero, c_uint64(size), 0
        )
        return buffer.value

    def write(self, handle, array):
        ctypes.memmove(self.mapped[handle], address(array), array.nbytes)

    def read_into(self, handle, array):
        ctypes.memmove(address(array), self.mapped[handle], array.nbytes)


class OpenGl:
    kind = 3
    PLATFORM_DEVICE, ES_API, RENDERER = 0x313F, 0x30A0, 0x1F01
    STORAGE_BUFFER, STORAGE_BUFFER_BINDING, DYNAMIC_COPY, MAP_READ = 0x90D2, 0x90D3, 0x88EA, 1
    RENDERABLE, ES3, SURFACE, MAJOR, MINOR, END = 0x3040, 0x40, 0x3033, 0x3098, 0x30FB, 0x3038

    def __init__(self, software):
        self.find = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
        self.find.restype = c_void_p
        devices, count = (c_void_p * 32)(), c_int()
        self.call("eglQueryDevicesEXT", len(devices), devices, byref(count))
        assert any(
            self.open(device)
            and (b"llvmpipe" in self.call("glGetString", self.RENDERER, result=c_char_p))
            == software
            for device in devices[: count.value]
        )

    def call(self, name, *arguments, result=c_uint):
        return ctypes.CFUNCTYPE(result)(self.find(name.encode()))(*arguments)

    def pointer(self, name, *arguments):
        return c_void_p(self.call(name, *arguments, result=c_void_p))

    def open(self, device):
        self.display = self.pointer(
            "eglGetPlatformDisplayEXT", self.PLATFORM_DEVICE, c_void_p(device), None
        )
        if not self.call("eglInitialize", self.display, None, None):
            return False
        wanted = (c_int * 5)(self.RENDERABLE, self.ES3, self.SURFACE, 0, self.END)
        version = (c_int * 5)(self.MAJOR, 3, self.MINOR, 1, self.END)
        config = c_void_p()
        self.call("eglBindAPI", self.ES_API)
        self.call("eglChooseConfig", self.display, wanted, byref(config), 1, byref(c_int()))
        self.context = self.pointer("eglCreateContext", self.display, config, None, version)
        return self.call("eglMakeCurrent", self.display, None, None, self.context)

    def state(self):
        """The calling thread's context, and the storage buffer that it has bound."""
        bound = c_int()
        self.call("glGetIntegerv", self.STORAGE_BUFFER_BINDING, byref(bound))
        return self.pointer("eglGetCurrentContext").value, bound.value

    def share_with(self, library, delegate):
        return library.LitejetDelegateUseEglContext(delegate, self.display, self.context)

    def allocate(self, size):
        name = c_uint()
        self.call("glGenBuffers", 1, byref(name))
        self.edit(name.value, "glBufferData", c_size_t(size), None, self.DYNAMIC_COPY)
        return name.value

    def write(self, handle, array):
        self.edit(handle, "glBufferSubData", c_size_t(0), c_size_t(array.nbytes), address(array))

    def edit(self, handle, name, *arguments):
        self.call("glBindBuffer", self.STORAGE_BUFFER, handle)
        self.call(name, self.STORAGE_BUFFER, *arguments)
        self.call("glFinish")
        assert self.call("glGetError") == 0, name

    def read_into(self, handle, array):
        self.call("glBindBuffer", self.STORAGE_BUFFER, handle)
        whole = c_size_t(0), c_size_t(array.nbytes)
        mapped = self.pointer("glMapBufferRange", self.STORAGE_BUFFER, *whole, self.MAP_READ)
        ctypes.memmove(address(array), mapped, array.nbytes)
        self.call("glUnmapBuffer", self.STORAGE_BUFFER)


APPLICATIONS = {"cuda": Cuda, "opencl": OpenCl, "vulkan": Vulkan, "opengl": OpenGl}


@functools.cache
def application_on(gpu):
    """Its buffers are small, and last as long as the process."""
    return APPLICATIONS[gpu.backend](gpu.software)


class DeviceArray:
    """A buffer that holds a copy of `values`, then `spare` bytes that nothing may change."""

    MARK = 0xA5

    def __init__(self, application, values, spare=0):
        self.application, self.dtype, self.shape = application, values.dtype, values.shape
        self.bytes, self.spare = values.nbytes, spare
        self.handle = application.allocate(self.bytes + spare)
        application.write(self.handle, np.full(self.bytes + spare, self.MARK, np.uint8))
        self.write(values)

    def write(self, values):
        self.application.write(self.handle, np.ascontiguousarray(values, self.dtype))

    def read(self):
        whole = np.empty(self.bytes + self.spare, np.uint8)
        self.application.read_into(self.handle, whole)
        assert (whole[self.bytes :] == self.MARK).all()
        return whole[: self.bytes].view(self.dtype).reshape(self.shape)
