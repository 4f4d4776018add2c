# The Fortran module is installed as source: a .mod file suits only the compiler that made it.
foreach(source typewatch.h stopwatch/typewatch.f90)
  get_filename_component(name ${source} NAME)
  configure_file(${source} ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR}/${name} COPYONLY)
  install(FILES ${source} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()
