"""The example app, built as Android's Gradle plugin would build it, and run under Robolectric."""

import re
import shutil
from pathlib import Path

import pytest

from android.tests.tools import JARS, class_path, fetched, framework, java, single, unzipped
from tests.support.commands import output_of
from tests.support.data import BUILD, ROOT, data_file, model_path
from tests.support.process import assert_succeeded

SOURCES = ROOT / "examples" / "android" / "src" / "main"
GRADLE = (SOURCES.parents[1] / "build.gradle.kts").read_text()
PACKAGE = "litejet.example"
OLDEST_API, TARGET_API = (
    re.search(rf"{name} = (\d+)", GRADLE)[1] for name in ("minSdk", "targetSdk")
)
OFFICIAL_RUNTIME = [JARS / "official" / f"tensorflow-lite{part}.jar" for part in ("", "-api")]


def compile_java(sources, libraries, folder):
    # Android's classes name annotations that no jar has, which "classfile" warns of.
    strict = ["-J-XX:TieredStopAtLevel=1", "--release", 11, "-proc:none", "-Werror"]
    lint = "-Xlint:all,-classfile,-path"
    output_of("javac", *strict, lint, "-cp", class_path(*libraries), "-d", folder, *sources)


@pytest.fixture(scope="module")
def app(archive, tmp_path_factory):
    """A folder with the merged manifest, the resources, their keep rules and the classes."""
    folder = tmp_path_factory.mktemp("app")
    manifest = folder / "AndroidManifest.xml"
    settings = dict(PACKAGE=PACKAGE, MIN_SDK_VERSION=OLDEST_API, TARGET_SDK_VERSION=TARGET_API)
    merger = ["-cp", class_path(*fetched("lint")), "com.android.manifmerger.Merger"]
    merger += ["--main", SOURCES / manifest.name, "--libs", archive / manifest.name]
    merger += [
        "--namespace",
        PACKAGE,
        "--property",
        "VERSION_CODE=1",
        "--property",
        "VERSION_NAME=1",
    ]
    merger += [word for pair in settings.items() for word in ("--property", "=".join(pair))]
    assert_succeeded(java(*merger, "--out", manifest))

    (folder / "assets").mkdir()
    shutil.copy(model_path("mobilenet_v1_0_75_192_uint8"), folder / "assets" / "model.tflite")
    shutil.copy(data_file("images/imagenet_labels_1001.txt"), folder / "assets" / "labels.txt")
    aapt2 = unzipped(single("aapt2"), folder / "tools") / "aapt2"
    aapt2.chmod(0o755)
    output_of(aapt2, "compile", "--dir", SOURCES / "res", "-o", folder / "resources.zip")
    given = ["--manifest", manifest, "-I", framework(), "-A", folder / "assets"]
    made = ["-o", folder / "app.apk", "--java", folder / "R", "--proguard", folder / "app.pro"]
    output_of(aapt2, "link", *given, *made, folder / "resources.zip")

    sources = [*SOURCES.rglob("*.java"), *(folder / "R").rglob("*.java")]
    libraries = [framework(), archive / "classes.jar", *OFFICIAL_RUNTIME]
    compile_java(sources, libraries, folder / "classes")
    return folder


def test_app_inherits_the_vendors_libraries(app):
    assert 'android:name="libOpenCL-pixel.so"' in (app / "AndroidManifest.xml").read_text()


def test_lint_finds_nothing(app, archive, tmp_path):
    libraries = [framework(), archive / "classes.jar", *OFFICIAL_RUNTIME]
    parts = [f'<manifest file="{app}/AndroidManifest.xml"/>', f'<classes dir="{app}/classes"/>']
    parts += [f'<src file="{path}"/>' for path in SOURCES.rglob("*.java")]
    parts += [f'<src file="{path}" generated="true"/>' for path in (app / "R").rglob("*.java")]
    parts += [f'<resource file="{path}"/>' for path in (SOURCES / "res").rglob("*.xml")]
    parts += [f'<classpath jar="{path}"/>' for path in libraries]
    module = f'<module name="app" android="true" library="false">{"".join(parts)}</module>'
    (tmp_path / "project.xml").write_text(f"<project>{module}</project>")
    lint = ["-cp", class_path(*fetched("lint")), "com.android.tools.lint.Main", "--offline"]
    lint += ["--disable", "OldTargetApi"]  # its verdict changes with the date
    child = java(*lint, "--exitcode", "-Werror", "--project", tmp_path / "project.xml")
    assert_succeeded(child)
    assert "No issues found" in child.stdout


@pytest.fixture(scope="module")
def shrunk(app, archive):
    """The app, the archive and a runtime, as R8 leaves them. The runtime is the desktop's."""
    jar = app / "shrunk.jar"
    runtime = [JARS / "litejet-interpreter.jar", JARS / "litejet-tflite-api.jar"]
    r8 = ["-cp", single("r8"), "com.android.tools.r8.R8", "--release", "--classfile"]
    jdk = Path(shutil.which("javac")).resolve().parents[1]
    r8 += ["--lib", jdk, "--lib", framework(), "--output", jar]
    r8 += ["--pg-conf", app / "app.pro", "--pg-conf", archive / "proguard.txt"]
    r8 += ["--pg-map-output", app / "mapping.txt", *(app / "classes").rglob("*.class")]
    assert_succeeded(java(*r8, archive / "classes.jar", *runtime))
    assert f"{PACKAGE}.Classifier -> {PACKAGE}.Classifier:" not in (app / "mapping.txt").read_text()
    return jar


@pytest.fixture(scope="module")
def use_app(app, archive, shrunk):
    """Chooses each of some files in the app, and returns all that was printed."""
    robolectric = [
        unzipped(path, app / path.stem) / "classes.jar" if path.suffix == ".aar" else path
        for path in fetched("robolectric")
    ]
    libraries = [*robolectric, framework()]
    driver = app / "driver"
    compile_java([Path(__file__).with_name("ExampleAppTest.java")], libraries, driver)
    config = driver / "com" / "android" / "tools" / "test_config.properties"
    config.parent.mkdir(parents=True)
    config.write_text(
        f"android_merged_manifest={app}/AndroidManifest.xml\nandroid_resource_apk={app}/app.apk\n"
        f"android_merged_assets={app}/assets\nandroid_custom_package={PACKAGE}\n"
    )
    interpreter = app / "runtime"
    interpreter.mkdir()
    shutil.copy(BUILD / "java" / "lib" / "liblitejet_interpreter_jni.so", interpreter)

    def use(*files, keys):
        properties = {
            "robolectric.offline": "true",
            "robolectric.dependency.dir": single("android-all-instrumented").parent,
            "java.library.path": class_path(archive / "jni" / "x86_64", interpreter),
            "files": class_path(*files),
        }
        flags = [f"-D{name}={value}" for name, value in properties.items()]
        flags += [
            "--add-opens=java.base/java.io=ALL-UNNAMED",
            "-cp",
            class_path(driver, shrunk, *libraries),
        ]
        child = java(*flags, "org.junit.runner.JUnitCore", "ExampleAppTest", LITEJET_OPTIONS=keys)
        assert_succeeded(child)
        return child.stdout + child.stderr

    return use


def test_shrunk_app_classifies_a_photo(use_app, tmp_path):
    photo, text = data_file("images/grace_hopper.jpg"), tmp_path / "notes.jpg"
    text.write_text("no picture")
    printed = use_app(photo, text, photo, keys="backend=opengl;allow_software=1;log=info")
    first, refusal, again = re.findall("shown: (.*)", printed)
    for answers in (first, again):
        assert re.fullmatch(
            r"GPU: (military uniform), in [\d.]+ ms \| CPU: \1, in [\d.]+ ms", answers
        )
    assert refusal.startswith("The photo could not be classified")
    assert re.findall("(built|loaded) a plan|stays on the CPU", printed) == ["built", "loaded"]


def test_without_a_gpu_it_says_why_and_uses_the_cpu(use_app):
    printed = use_app(data_file("images/grace_hopper.jpg"), keys="backend=opengl;device=none")
    assert re.search(
        r"shown: The GPU is not used: no usable GPU.* \| CPU: military uniform", printed
    )
