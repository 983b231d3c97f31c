"""tests/adoption, built in each way that a project can take heddle in."""
import os
import shutil
import unittest

from harness import BUILD, RACY, ROOT, Case


class Adoption(Case):
    def adopt(self, name, *arguments):
        self.shell("cmake", "-S", shutil.copytree(ROOT / "tests/adoption", self.folder / name), "-B", f"{name}/build",
                   *arguments)
        self.shell("cmake", "--build", f"{name}/build", "--parallel", 2)
        tested = self.shell("ctest", "--test-dir", f"{name}/build").stdout
        self.assertRegex(tested, "100% tests passed.* out of 2")

    def test_an_installed_tree_that_has_been_moved(self):
        self.shell("cmake", "--install", BUILD, "--prefix", "first")
        moved = (self.folder / "first").rename(self.folder / "moved")
        self.adopt("package", "-DWAY=package", f"-DCMAKE_PREFIX_PATH={moved}")
        self.adopt("unedited", "--toolchain", moved / "lib/cmake/heddle/toolchain.cmake")
        self.adopt("old", "-DWAY=old", "--toolchain", moved / "lib/cmake/heddle/toolchain.cmake")
        steps = self.shell(moved / "bin/heddle", "cc", "-v", "-DTHREADS=1", "package/kernels.cu", "package/main.cpp",
                           HEDDLE_CCCL="")  # tools/test may have put CCCL in the build folder
        named = steps.stderr + self.shell("ldd", "a.out", moved / "bin/heddle").stdout
        self.assertNotIn(str(BUILD), named.replace(f"{BUILD}/conda/", ""))  # and tools/setup the compiler

    def test_clangd_reads_both_routes(self):
        clangd = shutil.which("clangd-19") or shutil.which("clangd") or self.skipTest("there is no clangd")
        for name, *arguments in [("unedited", "--toolchain", BUILD / "lib/cmake/heddle/toolchain.cmake"),
                                 ("package", "-DWAY=package", f"-DCMAKE_PREFIX_PATH={BUILD}")]:
            self.adopt(name, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *arguments)
            self.shell(clangd, f"--check={name}/kernels.cu")
            self.write(f"{name}/kernels.cu", "__global__ void k() { __syncthread(); }")
            self.assertIn("did you mean '__syncthreads'",
                          self.shell(clangd, f"--check={name}/kernels.cu", status=None).stderr)

    def test_a_project_that_looks_for_nvcc_finds_heddles(self):
        self.write("launch", """\
            #!/bin/sh
            shift 2
            case "$*" in *" -c "*) exec nvcc -x cu "$@" ;; *) exec nvcc "$@" ;; esac
            """)
        (self.folder / "launch").chmod(0o755)
        self.write("main.cpp", RACY)
        self.write("CMakeLists.txt", """\
            cmake_minimum_required(VERSION 3.25)
            project(wrapped CXX)
            find_program(NVCC nvcc REQUIRED)
            if(CMAKE_CXX_COMPILER_LAUNCHER OR NOT NVCC MATCHES "lib/heddle/toolkit")
              message(FATAL_ERROR "cannot use ${NVCC} with ${CMAKE_CXX_COMPILER_LAUNCHER}")
            endif()
            foreach(step COMPILE LINK)
              set_property(GLOBAL PROPERTY RULE_LAUNCH_${step} "\\"${CMAKE_SOURCE_DIR}/launch\\" nvcc_wrapper")
            endforeach()
            add_executable(app main.cpp)
            """)
        self.shell("cmake", "-B", "build", "--toolchain", BUILD / "lib/cmake/heddle/toolchain.cmake")
        self.shell("cmake", "--build", "build")
        self.assertIn("error[data-race]", self.shell("build/app", status=66).stderr)

    def test_a_program_that_the_host_linked_finds_the_library(self):
        self.heddle("cc", "-c", self.write("main.cu", RACY), "-o", "main.obj")
        self.heddle("cc", "main.obj", "-o", "own")
        self.shell("c++", "main.obj", f"-L{BUILD}/lib/heddle/toolkit/lib64", "-lcudart", "-o", "app")
        self.assertIn("error[data-race]", self.heddle("run", "app", status=66).stderr)

    def test_the_debian_package(self):
        self.shell("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packed")
        self.shell("dpkg", "--extract", next(self.folder.glob("packed/*.deb")), "root")
        self.adopt("unedited", "-GNinja", "--toolchain", self.folder / "root/usr/lib/cmake/heddle/toolchain.cmake")

    def test_fetch_content(self):
        arguments = ["-GNinja", f"-DWAY={ROOT.as_uri()}", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CXX_FLAGS_DEBUG=-O0"]
        # This builds heddle once more, which takes minutes, so only tools/campaign goes beyond the plan.
        if "HEDDLE_CAMPAIGN" in os.environ:
            return self.adopt("fetched", *arguments)
        self.shell("cmake", "-S", ROOT / "tests/adoption", "-B", "fetched", *arguments)
        plan = self.shell("ninja", "-C", "fetched", "-t", "commands").stdout
        self.assertRegex(plan, r"(?s)(?=.*-o \S*heddle-lower).*heddle\W* cc .*kernels\.cu")


if __name__ == "__main__":
    unittest.main()
