"""The build backend: scikit-build-core, with a toolchain before it and auditwheel after it."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path
from typing import TypeAlias

from scikit_build_core import build

import goshawk_torch
from goshawk_toolchain import cuda_toolkit, opencv, toolchain

ConfigSettings: TypeAlias = dict[str, str | list[str]] | None

build_sdist = build.build_sdist


def _without_ours(settings: ConfigSettings) -> dict[str, str | list[str]]:
    return {key: value for key, value in (settings or {}).items() if key != "cuda"}


def _architectures(cuda: str) -> str:
    """CMake's spelling of TORCH_CUDA_ARCH_LIST."""
    knows_blackwell = tuple(map(int, cuda.split("."))) >= (12, 8)
    usual = "7.5 8.0 9.0 10.0 12.0+PTX" if knows_blackwell else "7.0 7.5 8.0 9.0+PTX"
    names = os.environ.get("TORCH_CUDA_ARCH_LIST", usual).replace(";", " ").replace(".", "").split()
    return ";".join(n.removesuffix("+PTX") if "+PTX" in n else f"{n}-real" for n in names)


def _file_of(package: str, name: str) -> object:
    return next(file for file in metadata.files(package) or [] if file.name == name).locate()


def _definitions(torch: goshawk_torch.Torch, cuda: str, tools: Path) -> dict[str, object]:
    images = opencv(tools)
    definitions: dict[str, object] = {
        "GOSHAWK_WHEEL": "ON",
        "GOSHAWK_CUDA": "ON" if cuda else "OFF",
        "GOSHAWK_CUDA_VERSION": cuda,
        "GOSHAWK_TORCH_DIR": torch.folder,
        "GOSHAWK_TORCH_VERSION": torch.version,
        "GOSHAWK_TOOLCHAIN": tools,
        "GOSHAWK_OPENCV_LICENCES": images / "share/licenses/opencv4",
        "GOSHAWK_NANOBIND_LICENCE": _file_of("nanobind", "LICENSE"),
        "GOSHAWK_ONNX_LICENCE": _file_of("onnx", "LICENSE"),
        "GOSHAWK_ONNX_PROTO": _file_of("onnx", "onnx.proto"),
        "CMAKE_CXX_COMPILER": tools / "bin/clang++",
        "OpenCV_DIR": images / "lib/cmake/opencv4",
    }
    if cuda:
        definitions |= {
            "CMAKE_CUDA_COMPILER": cuda_toolkit(cuda) / "bin/nvcc",
            "CMAKE_CUDA_HOST_COMPILER": tools / "bin/x86_64-conda-linux-gnu-g++",
            "CMAKE_CUDA_ARCHITECTURES": _architectures(cuda),
        }
    return definitions


def get_requires_for_build_wheel(config_settings: ConfigSettings = None) -> list[str]:
    return [] if goshawk_torch.find() else [goshawk_torch.ANY]


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: ConfigSettings = None
) -> str:
    settings = _without_ours(config_settings)
    return str(build.prepare_metadata_for_build_wheel(metadata_directory, settings))


def _rename_optional_system_libraries(libraries: Path) -> None:
    """auditwheel leaves these two to the system by their names, but slim images lack them."""
    for user, needed in (
        ("libharfbuzz.so.0", "libglib-2.0.so.0"),
        ("libfontconfig.so.1", "libexpat.so.1"),
    ):
        alias = libraries / needed.replace(".so", "-bundled.so")
        if alias.is_symlink():
            continue
        file = (libraries / user).resolve()
        with tempfile.TemporaryDirectory(dir=libraries) as scratch:
            patched = Path(scratch, user)  # a new file, as the package cache shares the old one
            words = ["--replace-needed", needed, alias.name, "--output", str(patched), str(file)]
            subprocess.run(["patchelf", *words], check=True)
            patched.replace(file)
        alias.symlink_to(needed)


def build_wheel(
    wheel_directory: str,
    config_settings: ConfigSettings = None,
    metadata_directory: str | None = None,
) -> str:
    """With the setting cuda=false, it builds for the CPU even if torch has CUDA."""
    torch = goshawk_torch.require()
    cuda = "" if (config_settings or {}).get("cuda") == "false" else torch.cuda
    tools = toolchain()
    for name in ("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CONDA_PREFIX"):
        os.environ.pop(name, None)  # they are for another compiler
    folders = [tools / "bin", sysconfig.get_path("scripts"), os.environ["PATH"]]
    os.environ.update(PATH=":".join(map(str, folders)), CMAKE_PREFIX_PATH=str(tools))
    os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
    _rename_optional_system_libraries(tools / "lib")
    definitions = _definitions(torch, cuda, tools)
    settings: dict[str, str | list[str]] = {
        f"cmake.define.{name}": str(value) for name, value in definitions.items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        plain = f"{scratch}/{build.build_wheel(scratch, settings | _without_ours(config_settings))}"
        # This copies in the toolchain's libraries, under names that no other package has.
        repair = [sys.executable, "-m", "auditwheel", "repair", plain, "-w", f"{scratch}/repaired"]
        repair += ["--exclude=libtorch*", "--exclude=libc10*"]
        subprocess.run(
            repair, check=True, env={**os.environ, "AUDITWHEEL_LD_LIBRARY_PATH": f"{tools}/lib"}
        )
        (wheel,) = Path(scratch, "repaired").iterdir()
        Path(wheel_directory, wheel.name).write_bytes(wheel.read_bytes())
    return wheel.name
