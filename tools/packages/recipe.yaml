# For rattler-build. tools/package gives the version.
context:
  version: ${{ env.get("HEDDLE_VERSION") }}
  llvm: "22"
  sysroot: sysroot_${{ target_platform if target_platform != "noarch" else build_platform }} 2.34.*

recipe:
  name: heddle
  version: ${{ version }}

outputs:
  - package:
      name: heddle
    source:
      path: ../..
    build:
      script:
        # The compiler in the prefix builds heddle, because it is the one that heddle will run.
        - cmake -G Ninja -B conda-build -DCMAKE_BUILD_TYPE=Release -DHEDDLE_TESTS=OFF -DHEDDLE_LLVM_TOOLS=bin
          -DCMAKE_C_COMPILER="$PREFIX/bin/clang" -DCMAKE_CXX_COMPILER="$PREFIX/bin/clang++" -DCMAKE_PREFIX_PATH="$PREFIX"
        - cmake --build conda-build --parallel "$CPU_COUNT"
        - cmake --install conda-build --prefix "$PREFIX"
        - rm -r "$PREFIX/lib/python3"
      dynamic_linking:
        binary_relocation: true
    requirements:
      build: [cmake, ninja]
      host:
        - clangxx ${{ llvm }}.*
        - clangdev ${{ llvm }}.*
        - llvmdev ${{ llvm }}.*
        - ${{ sysroot }}
        - gcc_impl_${{ target_platform }}
        - backtrace
        - cli11
        - fmt
        - libboost-devel
        - lz4-c
        - nlohmann_json
        - tomlplusplus
        - xxhash
        - zlib
        - zstd
      run:
        - ${{ pin_compatible("clangxx", lower_bound="x.x.x", upper_bound="x.x.x") }}
        - lld ${{ llvm }}.*
        - llvm-openmp
        - ${{ sysroot }}
      ignore_run_exports:
        from_package:
          - if: x86_64
            then: libboost-devel
    tests:
      - files:
          source: [scenarios/*]
        script:
          - heddle run scenarios/changed_flag.cu 2>report || test $? = 66
          - grep data-race report

  - package:
      name: heddle-python
    source:
      path: ../python
    build:
      noarch: python
      script: install -D heddle.pth "$SP_DIR/heddle.pth"
    requirements:
      host: [python]
      run: [python >=3.9, "heddle ==${{ version }}"]

about:
  summary: A deterministic simulator of CUDA that finds races, hangs and memory errors
  license: MIT
