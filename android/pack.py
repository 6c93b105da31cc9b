"""Packs the Android archive from what CMake and Maven have built. scripts/build-aar runs it."""

import argparse
import io
import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = "libtensorflowlite_gpu_jni"
MACHINES = {"arm64-v8a": "AArch64", "x86_64": "X86-64"}
OLDEST_API = 21
PAGE_BYTES = 16 * 1024
NDK_LIBRARIES = {"libc.so", "libdl.so", "libm.so", "liblog.so"}
KEEP_RULES = "META-INF/proguard/litejet-gpu.pro"
# These belong to the validation library, which starts a command and so is not for Android.
DESKTOP_HEADERS = re.compile(r"mini_benchmark/|tools/|choose\.h|configuration_generated\.h")


def library_in(build: Path) -> Path:
    return build / "java" / "lib" / f"{LIBRARY}.so"


def faults_of(library: Path, abi: str) -> Iterator[str]:
    """Why a phone with that ABI could not load the library."""
    command = ["readelf", "--file-header", "--segments", "--dynamic", "--sections", "--wide"]
    facts = subprocess.check_output([*command, library], text=True)
    if ".note.android.ident" not in facts:
        yield "it was not built for Android"
    if MACHINES[abi] not in facts:
        yield f"it is not for {abi}"
    if foreign := set(re.findall(r"\(NEEDED\).*\[(.*)\]", facts)) - NDK_LIBRARIES:
        yield f"it needs {', '.join(sorted(foreign))}"
    if min(int(word, 16) for word in re.findall(r"LOAD .* (\w+)\n", facts)) < PAGE_BYTES:
        yield "it is not aligned for pages of 16 KB"


def zipped(entries: Mapping[str, bytes]) -> bytes:
    """The same entries always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(entries):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, entries[name], zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def java_entries(jar: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(jar) as whole:
        classes = {name: whole.read(name) for name in whole.namelist() if name.endswith(".class")}
        return {"classes.jar": zipped(classes), "proguard.txt": whole.read(KEEP_RULES)}


def headers(build: Path) -> dict[str, bytes]:
    return {
        name: path.read_bytes()
        for folder in (ROOT / "include", build / "generated" / "include")
        for path in folder.rglob("*.h")
        if not DESKTOP_HEADERS.search(name := path.relative_to(folder).as_posix())
    }


def native_entries(builds: Mapping[str, Path], ndk: int) -> dict[str, bytes]:
    any_build = next(iter(builds.values()))
    cache = (any_build / "CMakeCache.txt").read_text()
    (version,) = re.findall(r"CMAKE_PROJECT_VERSION:STATIC=(.*)", cache)
    module = "prefab/modules/litejet"
    package = {"schema_version": 2, "name": "litejet", "version": version, "dependencies": []}
    records: dict[str, object] = {
        "prefab/prefab.json": package,
        f"{module}/module.json": {"library_name": LIBRARY, "export_libraries": []},
    }
    entries = {}
    for abi, build in builds.items():
        folder = f"{module}/libs/android.{abi}"
        # Its C++ library is linked in and hidden, so an app may use any.
        target = {"abi": abi, "api": OLDEST_API, "ndk": ndk, "stl": "none", "static": False}
        records[f"{folder}/abi.json"] = target
        for place in (f"jni/{abi}", folder):
            entries[f"{place}/{LIBRARY}.so"] = library_in(build).read_bytes()
    for name, content in headers(any_build).items():
        # The stock archive has the second place.
        entries[f"{module}/include/{name}"] = entries[f"headers/{name}"] = content
    return entries | {name: json.dumps(record).encode() for name, record in records.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jar", type=Path, required=True, help="litejet-gpu.jar")
    parser.add_argument("--ndk", type=int, required=True, help="the NDK's major version")
    parser.add_argument("--folder", type=Path, required=True, help="where to write the archive")
    parser.add_argument(
        "--stand-in",
        action="store_true",
        help="take any library, and write litejet-gpu-stand-in.aar, which is only for tests",
    )
    for abi in MACHINES:
        parser.add_argument(f"--{abi}", dest=abi, type=Path, required=True, metavar="CMAKE_BUILD")
    arguments = parser.parse_args()

    builds = {abi: getattr(arguments, abi) for abi in MACHINES}
    for abi, build in builds.items():
        library = library_in(build)
        if not library.is_file():
            sys.exit(f"{library} has not been built")
        if not arguments.stand_in and (faults := "; ".join(faults_of(library, abi))):
            sys.exit(f"{library} cannot be released: {faults}")

    entries = java_entries(arguments.jar) | native_entries(builds, arguments.ndk)
    entries["AndroidManifest.xml"] = (ROOT / "android" / "AndroidManifest.xml").read_bytes()
    entries["LICENSE"] = (ROOT / "LICENSE").read_bytes()
    entries["R.txt"] = b""
    name = "litejet-gpu-stand-in.aar" if arguments.stand_in else "litejet-gpu.aar"
    arguments.folder.mkdir(parents=True, exist_ok=True)
    (arguments.folder / name).write_bytes(zipped(entries))
    print(arguments.folder / name)


if __name__ == "__main__":
    main()
