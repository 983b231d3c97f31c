# heddle_add_executable, heddle_add_library and heddle_add_test. They need the targets heddle::command and heddle::heddle.

# Compiles each .cu file with heddle cc, using the target's include directories, definitions and C++ standard.
function(_heddle_add_sources target)
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(standard "$<TARGET_PROPERTY:${target},CXX_STANDARD>")
  foreach(source IN LISTS ARGN)
    if(NOT source MATCHES "\\.cu$")
      target_sources(${target} PRIVATE "${source}")
      continue()
    endif()
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM stem)
    string(MD5 digest "${source}")
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}-${stem}-${digest}.o")
    add_custom_command(OUTPUT "${object}" DEPENDS "${source}" heddle::command DEPFILE "${object}.d" VERBATIM COMMAND_EXPAND_LISTS
      COMMAND heddle::command cc -c "${source}" -o "${object}" -MD -MF "${object}.d"
              "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>" "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
              "$<$<BOOL:${standard}>:-std=c++${standard}>" "$<TARGET_PROPERTY:${target},HEDDLE_FLAGS>")
    target_sources(${target} PRIVATE "${object}")
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  # As properties, so that the project may use either form of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES heddle::heddle)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES heddle::heddle)
endfunction()

# heddle_add_executable(<name> <source>...)
function(heddle_add_executable name)
  add_executable(${name})
  _heddle_add_sources(${name} ${ARGN})
endfunction()

# heddle_add_library(<name> [STATIC|SHARED] <source>...)
function(heddle_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "STATIC;SHARED" "" "")
  if(library_SHARED)
    add_library(${name} SHARED)
  else()
    add_library(${name} STATIC)
  endif()
  _heddle_add_sources(${name} ${library_UNPARSED_ARGUMENTS})
endfunction()

# heddle_add_test(<name> [<source>...] [EXPLORE] [OPTIONS <option>...] [ARGS <argument>...])
# Without sources, <name> is an executable that exists already.
function(heddle_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "EXPLORE" "" "OPTIONS;ARGS")
  if(test_UNPARSED_ARGUMENTS)
    heddle_add_executable(${name} ${test_UNPARSED_ARGUMENTS})
  endif()
  set(verb run)
  if(test_EXPLORE)
    set(verb explore)
  endif()
  add_test(NAME ${name} COMMAND heddle::command ${verb} ${test_OPTIONS} "$<TARGET_FILE:${name}>" -- ${test_ARGS})
endfunction()
