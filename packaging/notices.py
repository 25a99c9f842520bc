"""Copies the licences of the conda packages that go into what Goshawk hands out.

usage: notices.py ENVIRONMENT OUTPUT BINARY...

Those are the packages of ENVIRONMENT whose libraries the binaries load, and the ones that are
compiled in. It fails if one may be passed on only under the GPL.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

COMPILED_IN = {"cli11", "font-ttf-dejavu-sans-mono", "nlohmann_json", "onnx", "spdlog"}


def is_only_gpl(expression: str) -> bool:
    """Of an SPDX expression. GCC's runtime has an exception that lets any program use it."""

    def is_gpl(name: str) -> bool:
        return re.match(r"[ (]*A?GPL", name) is not None and " WITH " not in name

    return all(any(map(is_gpl, choice.split(" AND "))) for choice in expression.split(" OR "))


def loaded_by(binaries: list[str]) -> set[Path]:
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=True).stdout
    return {Path(file).resolve() for file in binaries + re.findall(r"=> (/.+) \(0x", listing)}


def packages_of(files: set[Path], environment: Path) -> list[dict[str, Any]]:
    own = {str(file.relative_to(environment)) for file in files if file.is_relative_to(environment)}
    records = [json.loads(file.read_text()) for file in environment.glob("conda-meta/*.json")]
    return [r for r in records if r["name"] in COMPILED_IN or not own.isdisjoint(r["files"])]


def main() -> None:
    environment, output = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    lines = []
    for package in packages_of(loaded_by(sys.argv[3:]), environment):
        name, licence = package["name"], package["license"]
        if is_only_gpl(licence):
            sys.exit(f"error: {name} is under {licence}, and Goshawk hands out no GPL code.")
        unpacked = Path(package["extracted_package_dir"], "info")
        if not unpacked.is_dir():
            sys.exit(
                f"error: the licence of {name} has gone from the package cache.\n"
                f"  Delete {environment}, so that it is installed again."
            )
        if (unpacked / "licenses").is_dir():
            shutil.copytree(unpacked / "licenses", output / name, dirs_exist_ok=True)
        home = json.loads((unpacked / "about.json").read_text()).get("home", "")
        lines.append(f"{name} {package['version']} ({package['build']}): {licence} {home}\n")
    heading = (
        "Goshawk comes with these libraries, as conda-forge builds them. Each one's folder has\n"
        "its licence. Its source is at its home page, and its recipe is in its conda package.\n\n"
    )
    (output / "NOTICE.txt").write_text(heading + "".join(sorted(lines)))


if __name__ == "__main__":
    main()
