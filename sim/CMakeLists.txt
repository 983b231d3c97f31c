add_library(heddle_headers INTERFACE)
target_include_directories(heddle_headers INTERFACE ../include ../include/compat)
target_link_libraries(heddle_headers INTERFACE fmt::fmt)

if(HEDDLE_CHECKED)
  # UBSan traps, and needs no runtime. AddressSanitizer's comes with libheddle, too late to watch the heap.
  add_compile_options(-O1 -fsanitize=undefined,address -fsanitize-undefined-trap-on-error -fsanitize-address-use-after-scope
                      --param=asan-globals=0 --param=asan-use-after-return=0 -D_GLIBCXX_ASSERTIONS -DHEDDLE_CHECKED)
  target_link_options(heddle_headers INTERFACE -fsanitize=address)
endif()

set(portable_switch "")
if(HEDDLE_BOOST_SWITCH OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  find_package(Boost REQUIRED COMPONENTS context)
  set(portable_switch -DHEDDLE_BOOST_SWITCH)
  target_compile_options(heddle_headers INTERFACE ${portable_switch})
  target_link_libraries(heddle_headers INTERFACE Boost::context)
endif()

# Each layer may include only those that it names, and theirs.
heddle_layer(base USES heddle_headers)
heddle_layer(abi USES heddle_base)
heddle_layer(math USES heddle_abi)
heddle_layer(memory USES heddle_abi)
heddle_layer(exec USES heddle_memory heddle_math)
heddle_layer(order USES heddle_exec)
heddle_layer(check USES heddle_order)
heddle_layer(schedule USES heddle_exec)
heddle_layer(wide USES heddle_order)
heddle_layer(units USES heddle_order)
heddle_layer(agents USES heddle_check heddle_schedule heddle_wide)
heddle_layer(devices USES heddle_agents heddle_units)
heddle_layer(transfers USES heddle_devices)
heddle_layer(hooks USES heddle_devices)
heddle_layer(api USES heddle_transfers heddle_hooks)
heddle_layer(driver USES heddle_api)
heddle_layer(vendor USES heddle_api)
heddle_layer(report USES heddle_base)
heddle_layer(search USES heddle_devices heddle_report)
heddle_layer(process USES heddle_api heddle_search EXCEPT heap.cpp startup.cpp)

set(layers heddle_base heddle_abi heddle_math heddle_memory heddle_exec heddle_order heddle_check heddle_schedule
           heddle_wide heddle_units heddle_agents heddle_devices heddle_transfers heddle_hooks heddle_api
           heddle_driver heddle_vendor heddle_report heddle_search heddle_process)
target_precompile_headers(heddle_base PRIVATE <algorithm> <deque> <filesystem> <functional> <map> <memory> <mutex> <optional>
                          <set> <span> <string> <unordered_map> <unordered_set> <fmt/format.h>)
foreach(layer IN LISTS layers)
  target_compile_options(${layer} PRIVATE -fno-semantic-interposition -fno-omit-frame-pointer -ffp-contract=off)
  if(NOT layer STREQUAL heddle_base)
    target_precompile_headers(${layer} REUSE_FROM heddle_base)
  endif()
endforeach()
set_source_files_properties(math/formats.cpp math/rounding.cpp PROPERTIES COMPILE_OPTIONS -frounding-math SKIP_PRECOMPILE_HEADERS ON)
# Vectors pass only between functions that are inlined into each other.
target_compile_options(heddle_math PUBLIC -Wno-psabi)
target_link_libraries(heddle_base PRIVATE CLI11::CLI11)
find_path(HEDDLE_XXHASH xxhash.h REQUIRED)
target_include_directories(heddle_base SYSTEM PRIVATE "${HEDDLE_XXHASH}")
find_path(HEDDLE_TOML toml++/toml.h REQUIRED)
target_include_directories(heddle_base SYSTEM PRIVATE "${HEDDLE_TOML}")
set_source_files_properties(base/fingerprint.cpp PROPERTIES COMPILE_DEFINITIONS XXH_INLINE_ALL)
set_source_files_properties(base/installation.cpp PROPERTIES COMPILE_DEFINITIONS "HEDDLE_LLVM_TOOLS=\"${HEDDLE_LLVM_TOOLS}\"")

execute_process(COMMAND "${HEDDLE_CLANG}" -x c++ -E -v /dev/null OUTPUT_QUIET ERROR_VARIABLE search)
string(REGEX REPLACE ".*#include <...> search starts here:\n(.*)End of search list.*" "\\1" search "${search}")
string(REGEX MATCHALL "/[^\n]+" search "${search}")
foreach(directory IN LISTS search)
  cmake_path(NORMAL_PATH directory)
  file(REAL_PATH "${directory}" real)
  list(APPEND system_includes "${directory}" "${real}")
endforeach()
# A toolchain that moves with heddle is found from its tools, whatever version of GCC's library it then has.
if(NOT IS_ABSOLUTE "${HEDDLE_LLVM_TOOLS}")
  cmake_path(GET LLVM_TOOLS_BINARY_DIR PARENT_PATH toolchain)
  string(REPLACE "${toolchain}/" "../" system_includes "${system_includes}")
  list(TRANSFORM system_includes REPLACE "(/lib/gcc|/lib/clang)/.*" "\\1")
endif()
list(APPEND system_includes /usr/include)
list(JOIN system_includes ":" system_includes)
set_source_files_properties(base/library_paths.cpp PROPERTIES COMPILE_DEFINITIONS "HEDDLE_SYSTEM_INCLUDES=\"${system_includes}\"")

# Debian's GCC ships libbacktrace, with its header among the compiler's own. conda-forge has a package of it.
execute_process(COMMAND "${HEDDLE_CLANG}" -print-libgcc-file-name OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET libgcc PARENT_PATH gcc_directory)
find_library(backtrace libbacktrace.a REQUIRED HINTS "${gcc_directory}" NO_CACHE)
set_source_files_properties(report/host_lines.cpp PROPERTIES COMPILE_OPTIONS "-idirafter${gcc_directory}/include")
target_link_libraries(heddle_report PRIVATE nlohmann_json::nlohmann_json "${backtrace}")
set(one_object_at_a_time LINKER:--wrap=dl_iterate_phdr)  # see host_lines.cpp
target_link_options(heddle_report INTERFACE ${one_object_at_a_time})

# The session starts in a constructor, which must come after all others. Only libheddle stands in for malloc.
add_library(heddle_startup OBJECT process/heap.cpp process/startup.cpp)
target_link_libraries(heddle_startup PRIVATE heddle_process)
set_source_files_properties(process/heap.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)
if(HEDDLE_CHECKED)
  # malloc is called before AddressSanitizer has started, so neither it nor what it inlines may be instrumented.
  set(before_start process/heap.cpp memory/host_heap.cpp)
  set_property(SOURCE ${before_start} APPEND PROPERTY COMPILE_OPTIONS -O2 -fno-sanitize=address)
  set_source_files_properties(${before_start} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endif()
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(heddle SHARED ${objects} $<TARGET_OBJECTS:heddle_startup>)
add_library(heddle::heddle ALIAS heddle)
target_link_libraries(heddle PRIVATE heddle_headers "${backtrace}")
target_link_options(heddle PRIVATE LINKER:-Bsymbolic,-z,now,-z,nodelete,--disable-new-dtags
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--no-undefined ${one_object_at_a_time})
set_target_properties(heddle PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON
                      LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_include_directories(heddle INTERFACE "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>" "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/heddle-cuda>")

# The code that goes inside kernels. Its loops stay as they are written, because each access in them is to be checked.
set(visible "-I$<JOIN:$<TARGET_PROPERTY:heddle_abi,INTERFACE_INCLUDE_DIRECTORIES>,;-I>")
foreach(part fast_paths intrinsics libdevice wide_math)
  set(bitcode "${HEDDLE_PRIVATE_DIRECTORY}/${part}.bc")
  add_custom_command(OUTPUT "${bitcode}" DEPFILE "${part}.d" DEPENDS device/${part}.cpp VERBATIM COMMAND_EXPAND_LISTS
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${HEDDLE_PRIVATE_DIRECTORY}"
    COMMAND "${HEDDLE_CLANG}" -std=c++20 -O2 -fPIC -fsigned-char -fno-builtin -fno-math-errno -fno-vectorize -fno-slp-vectorize -fno-unroll-loops
            -fno-exceptions -ffp-contract=off -Wall -Wextra -Werror ${portable_switch} "${visible}"
            -MD -MF "${part}.d" -emit-llvm -c "${CMAKE_CURRENT_SOURCE_DIR}/device/${part}.cpp" -o "${bitcode}")
  list(APPEND all_bitcode "${bitcode}")
endforeach()
add_custom_target(heddle_bitcode ALL DEPENDS ${all_bitcode})
set_property(TARGET heddle_bitcode PROPERTY HEDDLE_FILES ${all_bitcode})

install(TARGETS heddle DESTINATION lib)
install(FILES ${all_bitcode} DESTINATION lib/heddle)
