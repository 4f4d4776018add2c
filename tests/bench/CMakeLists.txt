# Helpers of the benchmarks, linked with the daemon's code. tests/bench/run runs the benchmarks.
file(GLOB tools CONFIGURE_DEPENDS tool_*.c)
foreach(source ${tools})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE typewatch_core)
endforeach()
