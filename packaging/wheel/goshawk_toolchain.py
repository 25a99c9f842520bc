"""Fetches the compiler and the libraries from conda-forge, and builds a small OpenCV.

It needs no conda, and nothing of the system but glibc. All is kept in Goshawk's cache folder.
"""

import asyncio
import fcntl
import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import rattler
import unearth

# The wheel runs with the system's C++ runtime, so it is compiled with the headers of an old one.
# From 8.21 on, libcurl would bring 40 MB of ICU.
PACKAGES = """
    clangxx=22 clang=22 gxx_impl_linux-64=12 sysroot_linux-64=2.28
    cli11=2 fmt nlohmann_json=3 spdlog>=1.16 yaml-cpp=0.8 simdjson simdutf pugixml=1 libhwy=1
    libprotobuf libabseil libutf8proc libzip=1 xxhash zlib openssl=3 libcurl=8.20
    libjpeg-turbo=3 libpng=1.6 libtiff=4 libwebp-base=1 libexif openjpeg libavif
    libraqm freetype fontconfig font-ttf-dejavu-sans-mono
"""

OPENCV = "opencv-python-headless==4.14.0.94"
OPENCV_SHA256 = "4afa2ea1214453648be88259f035712454faa9039b686de7753569ba8eec1577"

# Three modules, with the image formats that conda-forge's OpenCV reads too, and no threads.
OPENCV_OFF = """
    BUILD_SHARED_LIBS BUILD_TESTS BUILD_PERF_TESTS BUILD_opencv_apps BUILD_JAVA BUILD_ITT
    ENABLE_PRECOMPILED_HEADERS CV_TRACE OPENCV_GENERATE_SETUPVARS INSTALL_C_EXAMPLES
    WITH_1394 WITH_ADE WITH_EIGEN WITH_FFMPEG WITH_FLATBUFFERS WITH_GSTREAMER WITH_GTK WITH_IPP
    WITH_ITT WITH_JASPER WITH_LAPACK WITH_OBSENSOR WITH_OPENCL WITH_OPENEXR WITH_PROTOBUF
    WITH_PTHREADS_PF WITH_V4L WITH_VA WITH_VA_INTEL WITH_VTK
"""
OPENCV_SETTINGS = [
    *(f"-D{name}=OFF" for name in OPENCV_OFF.split()),
    "-DBUILD_LIST=core,imgproc,imgcodecs",
    "-DCPU_BASELINE=SSE4_2",
    "-DCPU_DISPATCH=",
    "-DCMAKE_BUILD_TYPE=Release",
    "-DCMAKE_INSTALL_LIBDIR=lib",
    "-DCMAKE_CXX_FLAGS=-DCVAPI_EXPORTS -w",  # so that the extension can use cv::Mat
]


def _cache() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "goshawk")
    return Path(os.environ.get("GOSHAWK_CACHE") or usual, "wheel").resolve()


def _cached(name: str, recipe: list[str], make: Callable[[Path], None]) -> Path:
    """A folder that `make` fills, once for each recipe."""
    folder = _cache() / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".complete").exists():
            print(f"Preparing {folder}", flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            (folder / ".complete").touch()
    return folder


def _environment(name: str, specs: list[str]) -> Path:
    async def install(prefix: Path) -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=_cache() / "packages", show_progress=False)

    return _cached(name, specs, lambda prefix: asyncio.run(install(prefix)))


def toolchain() -> Path:
    return _environment("toolchain", PACKAGES.split())


def googletest() -> Path:
    return _environment("googletest", ["gtest", "gmock"])


def cuda_toolkit(version: str) -> Path:
    """The newest nvcc whose code runs on that CUDA runtime."""
    major = version.split(".")[0]
    return _environment("cuda", ["cuda-nvcc-impl", f"cuda-version>={major},<={version}"])


def _fetch_opencv(folder: Path) -> Path:
    finder = unearth.PackageFinder(
        index_urls=os.environ.get("PIP_INDEX_URL", "").split(), no_binary=[OPENCV.split("==")[0]]
    )
    package = finder.find_best_match(OPENCV).best
    if package is None:
        raise RuntimeError(f"the package index has no source of {OPENCV}")
    hashes = {"sha256": [OPENCV_SHA256]}
    return Path(finder.download_and_unpack(package.link, folder, hashes=hashes), "opencv")


def opencv(tools: Path) -> Path:
    """conda-forge's build would add 200 MB to the wheel."""

    def make(prefix: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            source, build = _fetch_opencv(Path(scratch, "source")), Path(scratch, "build")
            configure = [
                "cmake",
                "-GNinja",
                "-Wno-dev",
                f"-S{source}",
                f"-B{build}",
                *OPENCV_SETTINGS,
            ]
            configure += [f"-DCMAKE_INSTALL_PREFIX={prefix}", f"-DCMAKE_FIND_ROOT_PATH={tools}"]
            configure += [f"-DCMAKE_FIND_ROOT_PATH_MODE_{x}=ONLY" for x in ("LIBRARY", "INCLUDE")]
            compilers = {"CC": f"{tools}/bin/clang", "CXX": f"{tools}/bin/clang++"}
            subprocess.run(configure, check=True, env={**os.environ, **compilers})
            subprocess.run(["cmake", "--build", build, "--target", "install"], check=True)
            shutil.copy(source / "LICENSE", prefix / "share/licenses/opencv4")

    return _cached("opencv", [OPENCV, str(tools), *OPENCV_SETTINGS], make)
