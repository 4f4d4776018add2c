# The tests look for Node.js, Chromium and the npm packages when they run, not when they are built.
file(GLOB browser_tests CONFIGURE_DEPENDS *.test.js)
foreach(source ${browser_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME browser/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${source})
  set_tests_properties(browser/${name} PROPERTIES LABELS browser TIMEOUT 900 RESOURCE_LOCK browser
    ENVIRONMENT TYPEWATCH_BUILD=${PROJECT_BINARY_DIR})
endforeach()
