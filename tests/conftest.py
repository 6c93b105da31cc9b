"""Crosses the tests with the back ends, and gives each random case a seed of its own."""

import functools
import os
import random
import zlib

import litejet
import pytest

pytest.register_assert_rewrite("tests.support", "tests.validation.support")

from tests.support import ci  # noqa: E402
from tests.support.commands import output_of  # noqa: E402
from tests.support.data import BUILD, ROOT  # noqa: E402
from tests.support.draw import Draw  # noqa: E402
from tests.support.gpu import Check, CompileCheck, Gpu  # noqa: E402

BACKENDS = ("cuda", "opencl", "vulkan", "opengl")
# Compiling for a CPU is slow. So llvmpipe runs every case, and PoCL and lavapipe get each op test's
# first case and one in this many of the others.
SOFTWARE_SHARES = {"opencl": 48, "vulkan": 16}


def pytest_addoption(parser):
    add = parser.getgroup("litejet").addoption
    add("--backend", action="append", choices=BACKENDS, help="test this back end (repeatable)")
    add("--seeds", type=int, default=1, metavar="N", help="run N times as many random cases")
    add("--all-cases", action="store_true", help="run every case on PoCL and lavapipe too")
    add("--compile-only", action="store_true", help="build each graph for CUDA, compare nothing")


def pytest_configure(config):
    config.pluginmanager.register(ci)
    config.addinivalue_line("markers", "cases(**counts): random cases for each kind of data")
    config.addinivalue_line("markers", "not_simulated: takes minutes under Oclgrind")
    config.addinivalue_line("markers", "long_on_pocl: long on PoCL and lavapipe")


@functools.cache
def gpus_under_test(config):
    if config.option.compile_only:
        return [Gpu("cuda", software=False)]
    devices = litejet.devices()
    present = [name for name in BACKENDS if any(d["backend"] == name for d in devices)]
    wanted = config.option.backend or sorted({*present, *ci.EXPECTED_BACKENDS})
    if absent := [name for name in wanted or BACKENDS if name not in present]:
        raise pytest.UsageError(f"no device for {', '.join(absent)}; found {devices}")
    return [Gpu(b, all(d["software"] for d in devices if d["backend"] == b)) for b in wanted]


def pytest_generate_tests(metafunc):
    if "gpu" in metafunc.fixturenames:
        metafunc.parametrize("gpu", gpus_under_test(metafunc.config), ids=lambda gpu: gpu.backend)
    if marker := metafunc.definition.get_closest_marker("cases"):
        cases = [
            (kind, number)
            for kind, count in marker.kwargs.items()
            for number in range(count * metafunc.config.option.seeds)
        ]
        metafunc.parametrize("case", cases, ids=[f"{kind}-{number}" for kind, number in cases])


def seed_of(item):
    """Depends on the test's name alone, so a case is the same on every back end and machine."""
    name = functools.reduce(lambda text, backend: text.replace(backend, ""), BACKENDS, item.name)
    return zlib.crc32(name.encode())


def software_backend_of(item):
    gpu = item.callspec.params["gpu"] if "gpu" in item.fixturenames else None
    return gpu.backend if gpu and gpu.software else None


def is_selected(item):
    option = item.config.option
    if option.compile_only:
        return "check" in item.fixturenames
    marker = item.get_closest_marker("cases")
    share = SOFTWARE_SHARES.get(software_backend_of(item))
    if option.all_cases or not marker or not share:
        return True
    is_first = item.callspec.params["case"] == (next(iter(marker.kwargs)), 0)
    is_of_an_op = item.path.parent.name == "ops"
    return (is_first and is_of_an_op) or seed_of(item) % share == 0


@pytest.hookimpl(tryfirst=True)  # before `-m` looks at the marks
def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("long_on_pocl") and software_backend_of(item) in SOFTWARE_SHARES:
            item.add_marker("long")
    config.hook.pytest_deselected(items=[item for item in items if not is_selected(item)])
    items[:] = filter(is_selected, items)


@pytest.fixture
def gpus(request):
    return gpus_under_test(request.config)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where `cmake --install` has put the dev build."""
    script = BUILD / "cmake_install.cmake"
    if not script.exists() or str(BUILD) not in script.read_text():
        pytest.skip("build/dev was not configured in this place")
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture
def android(tmp_path):
    stub, source = tmp_path / "liblog.so", ROOT / "tests/native/stub_android.c"
    output_of("cc", "-shared", "-fPIC", "-Wl,-soname,liblog.so", source, "-o", stub)
    return {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {stub}"}


@pytest.fixture
def case():
    """The kind and number of a test that has no `cases` mark."""
    return "float32", 0


@pytest.fixture
def draw(request, case):
    seed = seed_of(request.node)
    print(f"seed {seed}")
    return Draw(random.Random(seed), kind=case[0])


@pytest.fixture
def check(request, gpu, draw):
    return (CompileCheck if request.config.option.compile_only else Check)(gpu, draw)
