# CPack reads this once for each generator.
if(CPACK_GENERATOR STREQUAL "TGZ")
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_TYPEWATCH_BUILD} typewatch bundle /)
endif()
