"""Android's tools, from Maven, and the jars that scripts/test-java has built."""

import functools
import os
import tempfile
import zipfile
from pathlib import Path

from tests.support.commands import output_of, run_command
from tests.support.data import BUILD, ROOT

JARS = ROOT / "build" / "java"
# Each of these programs ends before the JVM's optimizing compiler would pay.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@functools.cache
def fetched(profile):
    """The files of one of the profiles in pom.xml."""
    with tempfile.NamedTemporaryFile("r") as listing:
        pom = Path(__file__).with_name("pom.xml")
        maven = ["mvn", "--batch-mode", "--quiet", "--file", pom, f"-P{profile}"]
        output_of(*maven, f"-Dlisting={listing.name}", "antrun:run", MAVEN_OPTS=" ".join(QUICK_JVM))
        return [Path(path) for path in Path(listing.name).read_text().split(os.pathsep)]


def single(name):
    (jar,) = (path for path in fetched("single") if path.name.startswith(name))
    return jar


def framework():
    """Android's classes and resources."""
    return single("android-all-15")


def class_path(*entries):
    return os.pathsep.join(map(str, entries))


def java(*arguments, **environment):
    return run_command("java", *QUICK_JVM, *arguments, **environment)


def unzipped(archive, folder):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
    return folder


def pack(folder, *flags):
    """Runs the packer on this machine's build, for both ABIs."""
    builds = ["--arm64-v8a", BUILD, "--x86_64", BUILD]
    words = ["--jar", JARS / "litejet-gpu.jar", "--ndk", 28, "--folder", folder, *builds, *flags]
    return run_command("python", "-m", "android.pack", *words)
