"""Which devices are recommended, and why. tests/native/rules_test.cpp has the rules' own tests."""

import ctypes.util
import json
import os
import sys

import litejet
import pytest

from tests.support.commands import after_mounting, output_of
from tests.support.data import BUILD, ROOT
from tests.support.hidden_drivers import hiding_all

ASK = """
import ctypes, sys, litejet
function = getattr(ctypes.CDLL(litejet.library_path()), sys.argv[1])
function.restype = ctypes.c_char_p
print(function(sys.argv[2].encode()).decode())
"""
OPENGL = "backend=opengl;allow_software=1"


def ask(function, keys, prefix=(), **environment):
    return json.loads(output_of(*prefix, sys.executable, "-c", ASK, function, keys, **environment))


def recommended(keys, **environment):
    return ask("LitejetRecommendedDevice", keys, **environment)


def reasons(prefix=(), **environment):
    entries = ask("LitejetDevices", "", prefix, **environment)
    assert not any(entry["recommended"] for entry in entries)
    return {entry["backend"]: entry["reason"] for entry in entries}


def rules_file(folder, *rules):
    path = folder / "rules.json"
    path.write_text(json.dumps({"version": 1, "rules": rules}))
    return str(path)


@pytest.fixture
def opengl(gpus):
    if "opengl" not in (gpu.backend for gpu in gpus):
        pytest.skip("no OpenGL ES device is under test")


@pytest.fixture
def no_drivers(tmp_path):
    return hiding_all(tmp_path)


def test_every_gpu_is_recommended_and_no_software_device():
    devices = litejet.devices()
    assert devices
    for device in devices:
        assert device["recommended"] != device["software"], device["reason"]
        assert ("allow_software=1" if device["software"] else "test kernel") in device["reason"]


def test_keys_admit_and_exclude_devices(gpu):
    keys = f"backend={gpu.backend};device=0;allow_software=1"
    (best,) = (entry for entry in ask("LitejetDevices", keys) if entry["recommended"])
    assert (best["backend"], best["index"]) == (gpu.backend, 0)
    assert best == recommended("", LITEJET_OPTIONS=keys)


def test_back_end_that_cannot_start_is_listed_with_its_cause(no_drivers, tmp_path):
    found = reasons(**no_drivers)
    assert "NVIDIA's driver" in found["cuda"]
    assert f"{tmp_path} has no ICD file" in found["opencl"]
    assert "driver for Vulkan 1.1" in found["vulkan"]
    assert "EGL" in found["opengl"]
    verdict = recommended("allow_software=1", **no_drivers)
    assert (verdict["recommended"], verdict["backend"]) == (False, None)
    assert all(reason in verdict["reason"] for reason in found.values())


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("", "--device /dev/dri"),
        ("mkdir /dev/dri; touch /dev/dri/renderD128", "may not open /dev/dri/renderD128"),
        ("touch /dev/nvidiactl", "NVIDIA_DRIVER_CAPABILITIES"),
    ],
)
def test_container_faults_are_diagnosed(no_drivers, script, cause):
    prefix = after_mounting(f"mount -t tmpfs none /dev\n{script}\nmount -o remount,ro /dev")
    assert cause in reasons(prefix, **no_drivers)["opengl"]


def stub_s_verdict(driver, architecture, has_nvrtc_12=False, **environment):
    """The build's environment has NVRTC 13 in CUDA_HOME."""
    if ctypes.util.find_library("nvrtc"):
        pytest.skip("NVRTC is installed for the whole system")
    folders = [BUILD / "tests/stub_cuda", *[BUILD / "tests/stub_nvrtc"] * has_nvrtc_12]
    environment |= {
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, folders)),
        "STUB_CUDA_VERSION": f"{driver}000",
        "STUB_CUDA_ARCHITECTURE": str(architecture),
    }
    has_toolkit = os.path.isdir("/usr/local/cuda")
    prefix = after_mounting("mount -t tmpfs none /usr/local/cuda/") if has_toolkit else ()
    cuda, *_ = ask("LitejetDevices", "backend=cuda", prefix, **environment)
    assert cuda["name"] == "Stub"
    return cuda


@pytest.mark.parametrize(
    ("driver", "architecture", "package"),
    [(13, 75, "litejet[cuda]"), (13, 70, "nvrtc-cu12"), (12, 90, "nvrtc-cu12")],
)
def test_missing_nvrtc_is_diagnosed(tmp_path, driver, architecture, package):
    cuda = stub_s_verdict(driver, architecture, CUDA_HOME=str(tmp_path))
    assert not cuda["recommended"]
    assert "NVRTC was not found" in cuda["reason"]
    assert [name for name in ("litejet[cuda]", "nvrtc-cu12") if name in cuda["reason"]] == [package]


def test_older_nvrtc_serves_a_gpu_that_the_newest_has_dropped():
    assert "NVRTC 13 is too new for compute capability 6.1" in stub_s_verdict(13, 61)["reason"]
    assert stub_s_verdict(13, 61, has_nvrtc_12=True)["recommended"]


@pytest.mark.usefixtures("opengl")
def test_users_rules_exclude_and_admit(tmp_path):
    exclude = {"when": {"backend": "opengl"}, "recommended": False, "reason": "it runs hot"}
    verdict = recommended(OPENGL, LITEJET_RULES=rules_file(tmp_path, exclude))
    assert not verdict["recommended"]
    assert "a rule excludes it: it runs hot" in verdict["reason"]

    admit = {"when": {"driver": "OpenGL ES*"}, "recommended": True, "reason": "it has a fan"}
    verdict = recommended(OPENGL, LITEJET_RULES=rules_file(tmp_path, exclude, admit))
    assert verdict["recommended"]
    assert "a rule admits it: it has a fan" in verdict["reason"]


def test_bad_keys_and_rules_are_the_reason(tmp_path):
    assert "unknown option 'colour'" in recommended("colour=red")["reason"]
    missing = str(tmp_path / "missing.json")
    assert f"{missing}: No such file" in recommended("", LITEJET_RULES=missing)["reason"]
    found = reasons(LITEJET_RULES=rules_file(tmp_path, {"recommended": "no"}))
    assert any("rule 1: 'recommended' must be" in reason for reason in found.values())


@pytest.mark.usefixtures("opengl")
@pytest.mark.parametrize(("sdk", "is_supported"), [("9", False), ("21", True)])
def test_android_sdk_level(android, sdk, is_supported):
    verdict = recommended(OPENGL, **android, **{"ro.build.version.sdk": sdk})
    assert verdict["recommended"] == is_supported
    assert ("below API 21" in verdict["reason"]) != is_supported


@pytest.mark.usefixtures("opengl")
def test_android_properties_reach_the_rules(android, tmp_path):
    phone = {"model": "Pixel 2", "device": "walleye", "manufacturer": "Google"}
    rules = rules_file(tmp_path, {"when": phone, "recommended": False, "reason": "that phone"})
    properties = {f"ro.product.{key}": value for key, value in phone.items()}
    assert (
        "that phone" in recommended(OPENGL, LITEJET_RULES=rules, **android, **properties)["reason"]
    )


def test_opencl_of_an_older_pixel(android, gpus, tmp_path):
    if "opencl" not in (gpu.backend for gpu in gpus):
        pytest.skip("no OpenCL device is under test")
    stub, source = tmp_path / "libOpenCL-pixel.so", ROOT / "tests/native/stub_pixel_opencl.c"
    output_of("cc", "-shared", "-fPIC", source, "-o", stub)
    (tmp_path / "libOpenCL.so").touch()  # it hides a development package's
    phone = android | {"ro.build.version.sdk": "28", "LD_LIBRARY_PATH": str(tmp_path)}
    assert recommended("backend=opencl;allow_software=1", **phone)["recommended"]
    stub.unlink()
    assert not recommended("backend=opencl;allow_software=1", **phone)["recommended"]


@pytest.mark.usefixtures("opengl")
def test_android_logs_to_logcat(android):
    script = "import litejet; litejet.load_delegate(log='info')"
    output = output_of(sys.executable, "-c", script, LITEJET_OPTIONS=OPENGL, **android)
    assert output.startswith("logcat 4 litejet: running on")
