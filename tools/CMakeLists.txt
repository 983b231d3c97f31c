add_library(heddle_llvm INTERFACE)
target_include_directories(heddle_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(heddle_llvm INTERFACE LLVM)

# The device half of the compiler. The time goes into LLVM's own code, so it is built for a short build.
heddle_layer(compiler/ir USES heddle_abi heddle_llvm)
heddle_layer(compiler/analysis USES heddle_ir)
heddle_layer(compiler/ptx USES heddle_ir)
heddle_layer(compiler/expand USES heddle_ir)
heddle_layer(compiler/instrument USES heddle_analysis)
heddle_layer(compiler/emit USES heddle_ir)
add_executable(heddle-lower compiler/main.cpp)
target_link_libraries(heddle-lower PRIVATE heddle_ptx heddle_expand heddle_instrument heddle_emit)
target_precompile_headers(heddle_ir PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>
                          <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ValueTracking.h> <map> <set>)
foreach(layer ir analysis ptx expand instrument emit)
  target_compile_options(heddle_${layer} PRIVATE -O1)
  if(NOT layer STREQUAL ir)
    target_precompile_headers(heddle_${layer} REUSE_FROM heddle_ir)
  endif()
endforeach()

file(GLOB host_passes CONFIGURE_DEPENDS compiler/host/*.cpp)
add_library(host-pass MODULE ${host_passes})
target_link_libraries(host-pass PRIVATE heddle_ir)
target_compile_options(host-pass PRIVATE -O1)
target_precompile_headers(host-pass REUSE_FROM heddle_ir)
set_target_properties(host-pass PROPERTIES DEFINE_SYMBOL "")
set_target_properties(heddle-lower host-pass PROPERTIES PREFIX ""
  RUNTIME_OUTPUT_DIRECTORY "${HEDDLE_PRIVATE_DIRECTORY}" LIBRARY_OUTPUT_DIRECTORY "${HEDDLE_PRIVATE_DIRECTORY}")
configure_file(heddle/stop.gdb "${HEDDLE_PRIVATE_DIRECTORY}/stop.gdb" COPYONLY)

# The driver, and the command.
heddle_layer(compiler/nvcc USES heddle_base)
heddle_layer(compiler/front USES heddle_nvcc)
target_compile_definitions(heddle_front PUBLIC HEDDLE_VERSION="${PROJECT_VERSION}"
                           PRIVATE HEDDLE_CLANG="${HEDDLE_CLANG}" HEDDLE_SWITCH_LIBRARY="${HEDDLE_SWITCH_LIBRARY}")
file(GLOB verbs CONFIGURE_DEPENDS heddle/*.cpp)
# Strategies register themselves, so nothing would draw them from their archive.
add_executable(heddle_command ${verbs} $<TARGET_OBJECTS:heddle_schedule>)
set_target_properties(heddle_command PROPERTIES OUTPUT_NAME heddle)
target_link_libraries(heddle_command PRIVATE heddle_front heddle_search)
add_dependencies(heddle_command heddle heddle-lower host-pass heddle_bitcode)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
file(CREATE_LINK heddle "${PROJECT_BINARY_DIR}/bin/heddle-cc" SYMBOLIC)

add_executable(heddle::command ALIAS heddle_command)
include(cmake/heddleTargets.cmake)
file(GLOB_RECURSE modules RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/cmake" CONFIGURE_DEPENDS cmake/*)
foreach(module IN LISTS modules)
  configure_file("cmake/${module}" "${PROJECT_BINARY_DIR}/lib/cmake/heddle/${module}" COPYONLY)
endforeach()

install(DIRECTORY cmake/ DESTINATION lib/cmake/heddle)
install(TARGETS heddle_command DESTINATION bin)
install(FILES "${PROJECT_BINARY_DIR}/bin/heddle-cc" DESTINATION bin)
install(TARGETS heddle-lower host-pass DESTINATION lib/heddle)
install(FILES heddle/stop.gdb DESTINATION lib/heddle)
