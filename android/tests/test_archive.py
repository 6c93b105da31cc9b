"""The archive's layout, with this machine's library standing in for both ABIs'."""

import re
import zipfile

import pytest

from android.pack import MACHINES, faults_of
from android.tests.tools import java, pack, single
from tests.support.commands import output_of, run_command
from tests.support.data import ROOT
from tests.support.process import assert_succeeded

LIBRARY = "libtensorflowlite_gpu_jni.so"


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_layout(archive):
    module = "prefab/modules/litejet"
    expected = {"AndroidManifest.xml", "classes.jar", "proguard.txt", "R.txt", "LICENSE"}
    expected |= {"prefab/prefab.json", f"{module}/module.json"}
    for abi in ("arm64-v8a", "x86_64"):
        libraries = f"{module}/libs/android.{abi}"
        expected |= {f"jni/{abi}/{LIBRARY}", f"{libraries}/{LIBRARY}", f"{libraries}/abi.json"}
    assert {name for name in files_in(archive) if not name.endswith(".h")} == expected
    assert files_in(archive / "headers") == files_in(archive / module / "include")


def test_classes_come_alone(archive):
    names = zipfile.ZipFile(archive / "classes.jar").namelist()
    for name in ("CompatibilityList", "GpuDelegate", "GpuDelegateFactory"):
        assert f"org/tensorflow/lite/gpu/{name}.class" in names
    # The app's runtime brings the API's classes, and a second copy would fail its build.
    own = re.compile(r"(org/tensorflow/lite/gpu|litejet/internal)/[\w$-]+\.class")
    assert [name for name in names if not own.fullmatch(name)] == []


def test_manifest_names_each_library_that_is_tried(archive):
    source = (ROOT / "src" / "base" / "android.cpp").read_text()
    tried = set(re.findall(r'"(lib\w*(?:CL|GLES)[\w-]*\.so)"', source))
    optional = r'<uses-native-library android:name="(.*)" android:required="false"'
    assert set(re.findall(optional, (archive / "AndroidManifest.xml").read_text())) == tried
    assert {"libOpenCL.so", "libOpenCL-car.so", "libOpenCL-pixel.so"} <= tried


def test_each_header_compiles_alone(archive):
    folder = archive / "headers"
    assert "tflite/delegates/gpu/delegate.h" in files_in(folder)
    output_of("cc", "-std=c99", "-fsyntax-only", "-Werror", f"-I{folder}", *folder.rglob("*.h"))


@pytest.mark.parametrize("abi", MACHINES)
def test_native_app_links_it_through_prefab(archive, tmp_path, abi):
    app = ["--platform", "android", "--abi", abi, "--os-version", 21, "--stl", "c++_shared"]
    output = ["--ndk-version", 27, "--build-system", "cmake", "--output", tmp_path / "found"]
    assert_succeeded(java("-jar", single("cli"), *app, *output, archive / "prefab"))
    (config,) = tmp_path.rglob("litejetConfig.cmake")
    assert f"android.{abi}/{LIBRARY}" in config.read_text()
    build = tmp_path / "build"
    source = ROOT / "tests" / "install"
    output_of("cmake", "-S", source, "-B", build, "-GNinja", f"-Dlitejet_DIR={config.parent}")
    output_of("cmake", "--build", build)
    output_of(build / "stock_program")


def test_release_is_not_made_with_a_stand_in(tmp_path):
    child = pack(tmp_path)
    assert child.returncode != 0
    assert "cannot be released: it was not built for Android" in child.stderr
    assert "libc.so.6" in child.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("page", [4096, 16384])
def test_release_needs_the_right_processor_and_pages(tmp_path, page):
    source, library = tmp_path / "note.s", tmp_path / "note.so"
    source.write_text('.section .note.android.ident, "a"\n.long 0, 0, 0\n')
    output_of("cc", "-shared", "-nostdlib", f"-Wl,-z,max-page-size={page}", source, "-o", library)
    right, wrong = sorted((list(faults_of(library, abi)) for abi in MACHINES), key=len)
    assert right == ["it is not aligned for pages of 16 KB"] * (page < 16384)
    assert wrong[0].startswith("it is not for ")


def test_without_an_ndk_it_says_what_to_install(tmp_path):
    child = run_command("cmake", "--preset", "android-x86_64", "-B", tmp_path, ANDROID_NDK_HOME="")
    assert child.returncode != 0
    assert "sdkmanager --install" in child.stderr
