"""The installed headers and library, as a C or C++ program meets them."""

import json
import re

import litejet
import pytest

from tests.support.commands import output_of, run_command
from tests.support.data import ROOT
from tests.support.process import assert_succeeded

SOURCES = ROOT / "tests" / "install"
COMPILERS = {"c99": ["cc", "-std=c99"], "c++11": ["c++", "-std=c++11", "-xc++"]}
HEADERS = (
    "tensorflow/lite/delegates/gpu/delegate.h",
    "tflite/delegates/gpu/delegate.h",
    "litejet/litejet.h",
)
PARTS_OF_THE_C_LIBRARY = re.compile(r"(libc|libm|libdl|libpthread|librt|ld-linux[\w-]*)\.so\.\d")
C_API = """
        LitejetAccelerator LitejetDelegateBind LitejetDelegateBindInSubgraph
        LitejetDelegateBindTensor LitejetDelegateCreate LitejetDelegateReport
        LitejetDelegateUseEglContext LitejetDelegateUseOpenClContext LitejetDelegateUseVulkanDevice
        LitejetDevices LitejetFreeText
        LitejetLastError LitejetRecommendedDevice LitejetSetAcceleratorDelegate
        LitejetSetLogCallback TfLiteGpuDelegateOptionsV2Default TfLiteGpuDelegatePluginCApi
        TfLiteGpuDelegateV2Create TfLiteGpuDelegateV2Delete tflite_plugin_create_delegate
        tflite_plugin_destroy_delegate"""
JNI_FUNCTIONS = {
    "GpuDelegateNative": "nativeDoNothing",
    "GpuDelegate": "createDelegate deleteDelegate applyKeys report",
    "CompatibilityList": """createCompatibilityList nativeIsDelegateSupportedOnThisDevice
        deleteCompatibilityList deviceKeys hasFloat16 reason""",
}
PUBLIC_SYMBOLS = {
    "liblitejet.so": C_API,
    "libLiteRtGpuAccelerator.so": "LiteRtAcceleratorImpl LiteRtRegisterGpuAccelerator",
    "liblitejet_validation.so": """
        AddSample BootTimeMicros BufferModelLoader Choose CreateModelLoaderFromPath Init
        MmapModelLoader ModelLoader ~ModelLoader PathModelLoader PipeModelLoader RunValidation
        Validator WallTimeMicros""",
    "libtensorflowlite_gpu_jni.so": f"VERS_1.0 {C_API} "
    + " ".join(
        f"Java_org_tensorflow_lite_gpu_{owner}_{name}"
        for owner, names in JNI_FUNCTIONS.items()
        for name in names.split()
    ),
}


def built(prefix, folder, source, *flags, language="c99", library="litejet"):
    (libraries,) = prefix.glob("lib*")
    strict = ["-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{prefix}/include"]
    link = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", f"-l{library}", "-o", folder / "program"]
    output_of(*COMPILERS[language], *strict, *flags, SOURCES / source, *link)
    return folder / "program"


@pytest.mark.parametrize("language", COMPILERS)
@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    "library", ["litejet", "tensorflowlite_gpu_delegate", "tensorflowlite_gpu_jni"]
)
def test_program_for_the_stock_delegate(prefix, tmp_path, language, header, library):
    define = f"-DHEADER=<{header}>"
    program = built(prefix, tmp_path, "stock_program.c", define, language=language, library=library)
    assert_succeeded(run_command(program))


CONFIGURATIONS = ["", "experimental/", "core/", "core/experimental/"]
MINI_BENCHMARK = "experimental/acceleration/mini_benchmark"
# Each stock path, and something that a program finds there.
C_HEADERS = {
    "delegates/gpu/delegate.h": "tflite_plugin_create_delegate",
    "delegates/gpu/delegate_options.h": "TfLiteGpuDelegateOptionsV2Default",
} | {
    f"{place}acceleration/configuration/c/{name}": declared
    for place in CONFIGURATIONS
    for name, declared in (
        ("gpu_plugin.h", "TfLiteGpuDelegatePluginCApi"),
        ("delegate_plugin.h", "((TfLiteOpaqueDelegatePlugin*)0)->create"),
    )
}
CPP_HEADERS = {
    "acceleration/configuration/configuration_generated.h": "tflite::NNAPISettingsT::model_token",
    "experimental/acceleration/configuration/configuration_generated.h": "tflite::Delegate_GPU",
    f"{MINI_BENCHMARK}/model_loader.h": "tflite::acceleration::CreateModelLoaderFromPath",
    f"{MINI_BENCHMARK}/status_codes.h": "tflite::acceleration::kMinibenchmarkSuccess",
    f"{MINI_BENCHMARK}/validator.h": "tflite::acceleration::Validator::Status::stage",
    "tools/model_loader.h": "tflite::tools::ModelLoader::Type::kPipeModelLoader",
}


@pytest.mark.parametrize("root", ["tensorflow/lite", "tflite"])
def test_header_at_each_stock_path(prefix, tmp_path, root):
    for compiler, headers in ((COMPILERS["c99"], C_HEADERS), (["c++", "-xc++"], CPP_HEADERS)):
        for path, declared in headers.items():
            source = tmp_path / "program.c"
            source.write_text(f'#include "{root}/{path}"\nextern __typeof__({declared})* found;\n')
            output_of(*compiler, "-fsyntax-only", "-Wall", "-Werror", f"-I{prefix}/include", source)


def test_find_package(prefix, tmp_path):
    output_of("cmake", "-S", SOURCES, "-B", tmp_path, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    assert_succeeded(run_command(tmp_path / "stock_program"))


def test_pkg_config(prefix, tmp_path):
    (folder,) = prefix.rglob("pkgconfig")
    flags = output_of("pkg-config", "--cflags", "--libs", "litejet", PKG_CONFIG_PATH=str(folder))
    source = [SOURCES / "stock_program.c", f"-DHEADER=<{HEADERS[0]}>"]
    output_of("cc", *source, *flags.split(), "-o", tmp_path / "program")
    output_of(tmp_path / "program", LD_LIBRARY_PATH=str(folder.parent))


def test_report_devices_and_log_callback(prefix, tmp_path, gpu):
    child = run_command(built(prefix, tmp_path, "additions.c"), gpu.backend)
    assert_succeeded(child)
    report, devices, *messages = child.stdout.splitlines()
    assert json.loads(report)["precision"] == "mixed"
    assert [device for device in json.loads(devices) if device["name"]] == litejet.devices()
    (message,) = messages
    assert re.fullmatch(f"2 running on .* through {gpu.backend} .*", message)
    assert child.stderr.count(f"litejet info: {message[2:]}\n") == 1


def test_library_needs_only_the_c_library():
    section = output_of("readelf", "--dynamic", litejet.library_path())
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", section)
    assert "libc.so.6" in needed
    assert [name for name in needed if not PARTS_OF_THE_C_LIBRARY.fullmatch(name)] == []


@pytest.mark.parametrize("name", PUBLIC_SYMBOLS)
def test_library_exports_only_the_public_symbols(prefix, name):
    (library,) = prefix.rglob(name)
    table = output_of("nm", "--dynamic", "--defined-only", "--demangle", library)
    exported = {re.split("::| ", re.split("[(@]", line)[0])[-1] for line in table.splitlines()}
    assert exported == set(PUBLIC_SYMBOLS[name].split())


@pytest.mark.parametrize("name", PUBLIC_SYMBOLS)
def test_library_loads_on_pages_of_16_kb(prefix, name):
    segments = output_of("readelf", "--segments", "--wide", *prefix.rglob(name))
    alignments = [int(word, 16) for word in re.findall(r"LOAD .* (\w+)\n", segments)]
    assert min(alignments) >= 16 * 1024
