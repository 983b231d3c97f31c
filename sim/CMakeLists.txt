add_library(heddle_headers INTERFACE)
target_include_directories(heddle_headers INTERFACE . ../include ../include/compat)
target_link_libraries(heddle_headers INTERFACE fmt::fmt)

# What the command and the compiler share with the simulator.
add_library(heddle_reports STATIC
  explore/options.cpp explore/token.cpp
  report/html.cpp report/json.cpp report/junit.cpp report/merge.cpp report/outputs.cpp report/source.cpp
  report/suppressions.cpp report/text.cpp report/timeline.cpp report/words.cpp)
target_link_libraries(heddle_reports PUBLIC heddle_headers PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

file(GLOB simulator CONFIGURE_DEPENDS check/*.cpp exec/*.cpp explore/*.cpp math/*.cpp memory/*.cpp runtime/*.cpp schedule/*.cpp)
list(FILTER simulator EXCLUDE REGEX "explore/(options|token|startup).cpp$")
add_library(heddle SHARED ${simulator} report/host_lines.cpp)
add_library(heddle::heddle ALIAS heddle)
target_compile_options(heddle PRIVATE -fno-semantic-interposition -fno-omit-frame-pointer -ffp-contract=off -ftls-model=initial-exec)
target_link_options(heddle PRIVATE LINKER:-Bsymbolic,-z,now,-z,nodelete,--no-undefined,--disable-new-dtags)
set_target_properties(heddle PROPERTIES INSTALL_RPATH "$ORIGIN/heddle" BUILD_WITH_INSTALL_RPATH ON)
target_precompile_headers(heddle PRIVATE <algorithm> <deque> <functional> <map> <memory> <mutex> <optional> <set> <string> <unordered_map> <unordered_set> <fmt/format.h>)
set_source_files_properties(math/formats.cpp math/rounding.cpp PROPERTIES COMPILE_OPTIONS -frounding-math SKIP_PRECOMPILE_HEADERS ON)
target_include_directories(heddle INTERFACE "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>" "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/heddle-cuda>")

# GCC ships libbacktrace, with its header among the compiler's own.
execute_process(COMMAND "${HEDDLE_CLANG}" -print-file-name=libbacktrace.a OUTPUT_VARIABLE backtrace OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET backtrace PARENT_PATH gcc_directory)
set_source_files_properties(report/host_lines.cpp PROPERTIES COMPILE_OPTIONS "-idirafter${gcc_directory}/include")

# The session starts in a constructor, which must come after all others.
add_library(heddle_startup STATIC explore/startup.cpp)
target_link_libraries(heddle_startup PRIVATE heddle_headers)
target_link_libraries(heddle PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,heddle_reports,heddle_startup>" "${backtrace}")

if(HEDDLE_BOOST_SWITCH OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  find_package(Boost REQUIRED COMPONENTS context)
  target_compile_definitions(heddle_headers INTERFACE HEDDLE_BOOST_SWITCH)
  target_link_libraries(heddle PRIVATE Boost::context)
  set(switch -DHEDDLE_BOOST_SWITCH)
endif()

# The code that goes inside kernels. Its loops stay as they are written, because each access in them is to be checked.
foreach(part fast_paths intrinsics libdevice)
  set(bitcode "${HEDDLE_PRIVATE_DIRECTORY}/${part}.bc")
  add_custom_command(OUTPUT "${bitcode}" DEPFILE "${part}.d" DEPENDS device/${part}.cpp VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${HEDDLE_PRIVATE_DIRECTORY}"
    COMMAND "${HEDDLE_CLANG}" -std=c++20 -O2 -fPIC -fno-builtin -fno-math-errno -fno-vectorize -fno-slp-vectorize -fno-unroll-loops
            -fno-exceptions -ffp-contract=off -Wall -Wextra -Werror ${switch} "-I${CMAKE_CURRENT_SOURCE_DIR}" "-I${PROJECT_SOURCE_DIR}/include/compat"
            -MD -MF "${part}.d" -emit-llvm -c "${CMAKE_CURRENT_SOURCE_DIR}/device/${part}.cpp" -o "${bitcode}")
  list(APPEND all_bitcode "${bitcode}")
endforeach()
add_custom_target(heddle_bitcode ALL DEPENDS ${all_bitcode})

install(TARGETS heddle DESTINATION lib)
# CCCL opens the driver by this name, and finds runtime/driver.cpp.
file(MAKE_DIRECTORY "${HEDDLE_PRIVATE_DIRECTORY}")
file(CREATE_LINK ../libheddle.so "${HEDDLE_PRIVATE_DIRECTORY}/libcuda.so.1" SYMBOLIC)
install(FILES ${all_bitcode} "${HEDDLE_PRIVATE_DIRECTORY}/libcuda.so.1" DESTINATION lib/heddle)
