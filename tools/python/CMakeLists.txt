# The Python package. It lies among heddle's own files, which it finds from there.
set(site "${HEDDLE_PRIVATE_DIRECTORY}/python")
file(GLOB_RECURSE sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS heddle/*.py heddle/*.cpp heddle/*.h heddle/py.typed
     heddle/ptxas)
foreach(source IN LISTS sources)
  configure_file("${source}" "${site}/${source}" COPYONLY)
endforeach()
foreach(record METADATA entry_points.txt)
  configure_file(${record}.in "${site}/heddle-${PROJECT_VERSION}.dist-info/${record}" @ONLY)
endforeach()
install(DIRECTORY "${site}" DESTINATION lib/heddle USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
# Debian's Python finds the package by this.
install(FILES heddle.pth DESTINATION lib/python3/dist-packages)
