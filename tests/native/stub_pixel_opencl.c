/* The OpenCL library of older Pixel phones, over this machine's. */
#include <dlfcn.h>
#include <stddef.h>

static void* loader;

void enableOpenCL(void) { loader = dlopen("libOpenCL.so.1", RTLD_NOW); }

void* loadOpenCLPointer(const char* name) { return loader != NULL ? dlsym(loader, name) : NULL; }
