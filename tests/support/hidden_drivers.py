"""Environments in which a driver finds no device."""


def hiding_each(empty_folder):
    nothing = str(empty_folder / "nothing")
    return {
        "cuda": {"CUDA_VISIBLE_DEVICES": ""},
        "opencl": {"OCL_ICD_VENDORS": str(empty_folder), "OCL_ICD_FILENAMES": nothing},
        "vulkan": {"VK_DRIVER_FILES": nothing, "VK_ICD_FILENAMES": nothing},
        "opengl": {"__EGL_VENDOR_LIBRARY_FILENAMES": nothing},
    }


def hiding_all(empty_folder):
    parts = hiding_each(empty_folder).values()
    return {key: value for part in parts for key, value in part.items()}
