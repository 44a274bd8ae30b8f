"""Packages the checkout that it lies in: `conan create packaging/conan`."""

import json
from pathlib import Path
from typing import Any, ClassVar

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import copy


class Weft(ConanFile):
    name = "weft"
    description = "Parallel primitives for GPUs and CPU cores"
    license = "MIT"
    package_type = "header-library"
    settings = ("os", "arch", "compiler", "build_type")

    # tbb and mpi bring Conan's packages. OpenMP comes with the compiler, and NCCL with the machine's CUDA, so those two
    # only make find_package(weft) fail early if they are missing.
    options: ClassVar[Any] = {name: [True, False] for name in ("omp", "tbb", "mpi", "nccl")}
    default_options = dict.fromkeys(options, False)

    def checkout(self) -> Path:
        return Path(self.recipe_folder).parents[1]

    def set_version(self) -> None:
        self.version = json.loads((self.checkout() / "include/vcpkg.json").read_bytes())["version"]

    def export_sources(self) -> None:
        for pattern in ("CMakeLists.txt", "LICENSE", "cmake/*", "include/weft/*"):
            copy(self, pattern, self.checkout(), self.export_sources_folder, excludes="build")

    def requirements(self) -> None:
        if self.options.tbb:
            self.requires("onetbb/[>=2021]")
        if self.options.mpi:
            self.requires("openmpi/[>=4.1]")

    def validate(self) -> None:
        check_min_cppstd(self, 20)

    def package_id(self) -> None:
        self.info.settings.clear()
        self.info.requires.clear()

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables["WEFT_NO_CUDA"] = True  # it is looked for where weft is used
        toolchain.cache_variables["WEFT_CONFIG_DIR"] = "share/weft"
        toolchain.cache_variables["WEFT_DEFAULT_COMPONENTS"] = ";".join(
            n for n, on in self.options.items() if on == "True"
        )
        toolchain.generate()

    def build(self) -> None:
        CMake(self).configure()

    def package(self) -> None:
        CMake(self).install()

    def package_info(self) -> None:
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        # weft's own config file knows about nvcc and the components, and a generated one would not.
        self.cpp_info.builddirs = ["share/weft"]
        self.cpp_info.set_property("cmake_find_mode", "none")
