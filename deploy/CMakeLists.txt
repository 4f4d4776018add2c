set(data_dir ${CMAKE_INSTALL_DATADIR}/typewatch)

install(DIRECTORY example grafana prometheus slurm systemd
  DESTINATION ${data_dir} USE_SOURCE_PERMISSIONS)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES shell/completion.bash RENAME typewatch
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES shell/modulefile RENAME ${PROJECT_VERSION}
  DESTINATION ${data_dir}/modulefiles/typewatch)

install(FILES man/typewatch.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES man/typewatch.ini.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
if(NOT CMAKE_CROSSCOMPILING)
  set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
  add_custom_command(OUTPUT ${pages}/typewatch-run.1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/from-help $<TARGET_FILE:typewatch> ${pages}
    DEPENDS typewatch man/from-help man/from-help.awk man/typewatch.1
    COMMENT "Writing each command's manual page from its --help")
  add_custom_target(manual ALL DEPENDS ${pages}/typewatch-run.1)
  install(DIRECTORY ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR})
endif()

include(package/package.cmake)
