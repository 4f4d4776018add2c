# Compiles openapi.json into the program: openapi.c includes its bytes.
set(openapi_json ${CMAKE_CURRENT_LIST_DIR}/openapi.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${openapi_json})
file(READ ${openapi_json} openapi_bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," openapi_bytes "${openapi_bytes}")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/openapi.inc CONTENT "${openapi_bytes}\n")
target_include_directories(typewatch_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
