# Labels: "unit" is C, "e2e" drives the built program with real MPI jobs. Ranks poll, and starve
# each other where they outnumber the cores, so most tests that start jobs run by themselves.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# "quick" is for use while editing: the C tests and these, in less than a minute.
set(quick_tests bad_records http_access limits manual released reports scripting
  stopwatch summary top worked_examples)
list(TRANSFORM quick_tests PREPEND test_)

# The ranks of these mostly sleep, as do those of the browser's tests, so two may run at once.
set(sleeping_tests alerts api_kinds chat daemon_faults headline http_load job_list kind_rules memory
  merged_figures metrics_kinds operator stale_files terminal_views)
list(TRANSFORM sleeping_tests PREPEND test_)

# A missing tool must not stop a user's build, and must not pass for a green run either.
function(add_failing_test name missing)
  add_test(NAME ${name} COMMAND sh -c "echo '${name} needs ${missing}: see the README'; exit 1")
endfunction()

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(CMOCKA_FOUND)
  file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
  foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE typewatch_core PkgConfig::CMOCKA)
    target_compile_definitions(${name} PRIVATE TW_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
    add_test(NAME unit/${name} COMMAND ${name})
    set_tests_properties(unit/${name} PROPERTIES LABELS "unit;quick" TIMEOUT 900)
  endforeach()
else()
  add_failing_test(unit cmocka)
endif()

# The system's Python comes first: it is the one that sees the distribution's mpi4py and pytest.
find_program(TYPEWATCH_PYTHON python3 HINTS /usr/bin)
if(TYPEWATCH_PYTHON)
  file(GLOB e2e_tests CONFIGURE_DEPENDS e2e/test_*.py)
  foreach(source ${e2e_tests})
    get_filename_component(name ${source} NAME_WE)
    add_test(NAME e2e/${name}
      COMMAND ${TYPEWATCH_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${source})
    set_tests_properties(e2e/${name} PROPERTIES LABELS e2e TIMEOUT 900 RUN_SERIAL ON
      ENVIRONMENT TYPEWATCH_BUILD=${PROJECT_BINARY_DIR})
    if(name IN_LIST sleeping_tests)
      set_property(TEST e2e/${name} PROPERTY RUN_SERIAL OFF)
    endif()
    if(name IN_LIST quick_tests)
      set_property(TEST e2e/${name} APPEND PROPERTY LABELS quick)
    endif()
  endforeach()
else()
  add_failing_test(e2e python3)
endif()

if(TYPEWATCH_FUZZ)
  file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/fuzz_*.c)
  foreach(source ${fuzz_targets})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE typewatch_core -fsanitize=fuzzer)
  endforeach()
endif()

add_subdirectory(shim)
add_subdirectory(browser)
add_subdirectory(bench)
