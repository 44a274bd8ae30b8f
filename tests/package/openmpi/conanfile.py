"""Stands for Conan's openmpi package, and wraps the system's. Like that one, it has a config file with only a C target."""

import subprocess

from conan import ConanFile


class OpenMpi(ConanFile):
    name = "openmpi"
    version = "4.1.0"
    package_type = "shared-library"

    def package_info(self) -> None:
        def show(part: str) -> list[str]:
            return subprocess.check_output(["mpicc", f"--showme:{part}"], text=True).split()

        self.cpp_info.set_property("cmake_file_name", "MPI")
        c = self.cpp_info.components["ompi-c"]
        c.set_property("cmake_target_name", "MPI::MPI_C")
        c.includedirs, c.libdirs, c.libs = show("incdirs"), show("libdirs"), ["mpi"]
