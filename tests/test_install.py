"""The installed headers and library, as a C or C++ program meets them."""

import json
import re

import litejet
import pytest

from tests.support.commands import output_of, run_command
from tests.support.data import ROOT
from tests.support.process import assert_succeeded

BUILD = ROOT / "build" / "dev"
SOURCES = ROOT / "tests" / "install"
COMPILERS = {"c99": ["cc", "-std=c99"], "c++11": ["c++", "-std=c++11", "-xc++"]}
HEADERS = (
    "tensorflow/lite/delegates/gpu/delegate.h",
    "tflite/delegates/gpu/delegate.h",
    "litejet/litejet.h",
)
PARTS_OF_THE_C_LIBRARY = re.compile(r"(libc|libm|libdl|libpthread|librt|ld-linux[\w-]*)\.so\.\d")
PUBLIC_SYMBOLS = {
    "LitejetDelegateCreate",
    "LitejetDelegateReport",
    "LitejetDevices",
    "LitejetFreeText",
    "LitejetSetLogCallback",
    "TfLiteGpuDelegateOptionsV2Default",
    "TfLiteGpuDelegateV2Create",
    "TfLiteGpuDelegateV2Delete",
    "tflite_plugin_create_delegate",
    "tflite_plugin_destroy_delegate",
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    script = BUILD / "cmake_install.cmake"
    if not script.exists() or str(BUILD) not in script.read_text():
        pytest.skip("build/dev was not configured in this place")
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def built(prefix, folder, source, *flags, language="c99", library="litejet"):
    (libraries,) = prefix.glob("lib*")
    strict = ["-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{prefix}/include"]
    link = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", f"-l{library}", "-o", folder / "program"]
    output_of(*COMPILERS[language], *strict, *flags, SOURCES / source, *link)
    return folder / "program"


@pytest.mark.parametrize("language", COMPILERS)
@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("library", ["litejet", "tensorflowlite_gpu_delegate"])
def test_program_for_the_stock_delegate(prefix, tmp_path, language, header, library):
    define = f"-DHEADER=<{header}>"
    program = built(prefix, tmp_path, "stock_program.c", define, language=language, library=library)
    assert_succeeded(run_command(program))


def test_find_package(prefix, tmp_path):
    output_of("cmake", "-S", SOURCES, "-B", tmp_path, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    assert_succeeded(run_command(tmp_path / "stock_program"))


def test_report_devices_and_log_callback(prefix, tmp_path, gpu):
    child = run_command(built(prefix, tmp_path, "additions.c"), gpu.backend)
    assert_succeeded(child)
    report, devices, *messages = child.stdout.splitlines()
    assert json.loads(report)["precision"] == "mixed"
    assert json.loads(devices) == litejet.devices()
    (message,) = messages
    assert re.fullmatch(f"2 running on .* through {gpu.backend} .*", message)
    assert child.stderr.count(f"litejet info: {message[2:]}\n") == 1


def test_library_needs_only_the_c_library():
    section = output_of("readelf", "--dynamic", litejet.library_path())
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", section)
    assert "libc.so.6" in needed
    assert [name for name in needed if not PARTS_OF_THE_C_LIBRARY.fullmatch(name)] == []


def test_library_exports_only_the_public_symbols():
    table = output_of("nm", "--dynamic", "--defined-only", litejet.library_path())
    assert {line.split()[-1] for line in table.splitlines()} == PUBLIC_SYMBOLS
