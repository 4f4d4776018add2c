# What both ends of the socket must agree on. It links only the C runtime.
file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(typewatch_common STATIC ${common_sources})
target_include_directories(typewatch_common PUBLIC ${PROJECT_SOURCE_DIR})
set_target_properties(typewatch_common PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
