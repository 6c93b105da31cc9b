"""Orders of deletion, and machines whose drivers are missing, many, headless or weak."""

import random
import re
import shutil
import sys
from pathlib import Path

import litejet
import pytest
from ai_edge_litert.interpreter import load_delegate
from litejet._library import native, take_json

from modelkit import op, open_model
from tests.hosting import affine, fault_layer
from tests.hosting.isolation import isolated
from tests.support.c_api import CDelegate, library
from tests.support.commands import after_mounting, output_of, run_command
from tests.support.draw import Draw
from tests.support.gpu import Check
from tests.support.hidden_drivers import hiding_each
from tests.support.process import assert_succeeded


def delete_in_both_orders(gpu):
    for deletes_delegate_first in (False, True):
        delegate = CDelegate(options=None)
        interpreter = open_model(affine.model(), delegate=delegate)
        affine.assert_runs(interpreter)
        assert (delegate.report()["backend"], delegate.report()["ops_taken"]) == (gpu.backend, 2)
        if deletes_delegate_first:
            library.TfLiteGpuDelegateV2Delete(delegate._handle)
            delegate._handle = None
        del interpreter, delegate
        assert fault_layer.live_objects() == {}


def test_null_options_and_either_order_of_deletion(driver):
    keys = f"backend={driver.backend};allow_software=1"
    isolated(
        delete_in_both_orders, driver, fault_layer=True, MALLOC_PERTURB_=165, LITEJET_OPTIONS=keys
    )


def load_by_path(**options):
    """Prints the back end and the precision that the stock loader's delegate runs with."""
    delegate = load_delegate(litejet.library_path(), {"allow_software": 1, **options})
    affine.assert_runs(open_model(affine.model(), delegate=delegate))
    text = native().LitejetDelegateReport(delegate._get_native_delegate_pointer())
    report = take_json(text)
    assert report["ops_taken"] == 2
    print(report["backend"], report["precision"])


@pytest.mark.parametrize(
    ("missing", "asked", "backend"),
    [("libEGL|libGL", "opencl", "opencl"), ("libOpenCL|libcuda|libvulkan", "auto", "opengl")],
)
def test_library_that_is_not_installed_is_passed_over_quietly(by_name, missing, asked, backend):
    by_name(backend)
    known = re.findall(r"=> (.*)", output_of("/sbin/ldconfig", "--print-cache"))
    covered = [path for path in known if re.search(missing, path)]
    under = after_mounting("\n".join(f"mount --bind /dev/null '{path}'" for path in covered))
    script = (
        f"from {__name__} import load_by_path; load_by_path(backend='{asked}', precision='mixed')"
    )
    child = run_command(*under, sys.executable, "-c", script)
    assert_succeeded(child)
    assert child.stdout == f"{backend} mixed\n"
    assert "litejet" not in child.stderr


def test_opencl_loader_with_no_platform_is_passed_over_quietly(by_name, tmp_path):
    by_name("opengl")
    hidden = hiding_each(tmp_path)
    child = isolated(load_by_path, **hidden["cuda"], **hidden["opencl"], **hidden["vulkan"])
    assert child.stdout == "opengl f32\n"
    assert "litejet" not in child.stderr


def use_each_platform(gpu):
    names = [d["name"] for d in litejet.devices() if d["backend"] == "opencl"]
    assert len(names) > 1 and any("Oclgrind" in name for name in names)
    for name in names:
        assert affine.opened(gpu, device=name)[1].report()["device"] == name


def pass_a_broken_platform(gpu):
    fault_layer.fail("clGetDeviceIDs")
    affine.opened(gpu)
    assert fault_layer.heal()


def test_every_opencl_platform_is_searched(by_name, tmp_path):
    gpu, installed = by_name("opencl"), list(Path("/etc/OpenCL/vendors").glob("*.icd"))
    simulators = list(Path("/usr/lib").glob("**/oclgrind/liboclgrind-rt-icd.so"))
    if not installed or not simulators:
        pytest.skip("it needs Oclgrind as a second platform")
    for path in installed:
        shutil.copy(path, tmp_path)
    (tmp_path / "oclgrind.icd").write_text(str(simulators[0]))
    isolated(use_each_platform, gpu, OCL_ICD_VENDORS=tmp_path)
    isolated(pass_a_broken_platform, gpu, fault_layer=True, OCL_ICD_VENDORS=tmp_path)


def open_without_a_display(gpu, lists_devices):
    if not lists_devices:
        fault_layer.fail("eglQueryDevicesEXT")
    affine.opened(gpu)
    assert fault_layer.calls()["eglGetDisplay"] == 0


@pytest.mark.parametrize("lists_devices", [True, False], ids=["device", "surfaceless"])
def test_opengl_needs_no_display_server(by_name, lists_devices):
    if not lists_devices and not by_name("opengl").software:
        pytest.skip("only Mesa is sure to have the surfaceless platform")
    headless = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "EGL_PLATFORM"])
    isolated(open_without_a_display, by_name("opengl"), lists_devices, fault_layer=True, **headless)


def open_on_a_surface(gpu, has_one):
    if not has_one:
        fault_layer.fail("eglChooseConfig")
    affine.opened(gpu)
    assert (fault_layer.calls()["eglCreatePbufferSurface"] > 0) == has_one


@pytest.mark.parametrize("has_one", [True, False])
def test_opengl_context_has_a_surface_where_it_can(software, has_one):
    isolated(open_on_a_surface, software("opengl"), has_one, fault_layer=True)


def run_within_a_group_limit(gpu, limit):
    native().LitejetTestLimitGroups(limit)
    draw = Draw(random.Random(0))
    Check(gpu, draw)(*(op("SUM", draw.input([rows, 4096], (0, 1)), [1]) for rows in range(1, 9)))
    print(native().LitejetTestLargestGroup())


def test_work_groups_respect_the_limit_of_the_device(by_name):
    def largest(limit):
        arguments = run_within_a_group_limit, by_name("opengl"), limit
        child = isolated(*arguments, fault_layer=True, LITEJET_DEBUG="any_schedule")
        return int(child.stdout.split()[-1])

    assert largest(128) <= 128 < largest(256) <= 256


def meet_a_broken_compiler():
    fault_layer.fail("clBuildProgram")
    load_by_path()
    assert fault_layer.heal()


def test_next_back_end_follows_a_compiler_that_rejects_kernels(by_name):
    by_name("opencl"), by_name("vulkan")
    if not all(device["software"] for device in litejet.devices()):
        pytest.skip("a GPU may come before the OpenCL device")
    child = isolated(meet_a_broken_compiler, fault_layer=True)
    assert child.stdout == "vulkan f32\n"
