# Compiles the dashboard and the API's description into the program (daemon/views/assets.h).
# Included, this file adds the build rule; run as a script by that rule, it writes OUTPUT.
set(web ${CMAKE_CURRENT_LIST_DIR})
set(openapi ${web}/../daemon/api/openapi.json)
set(patterns ${web}/index.html ${web}/icon.svg ${web}/css/*.css ${web}/js/*.js)

if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${patterns})
  set(web_source ${CMAKE_CURRENT_BINARY_DIR}/web_assets.c)
  add_custom_command(OUTPUT ${web_source}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${web_source} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${web_files} ${openapi} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the dashboard" VERBATIM)
  target_sources(typewatch_core PRIVATE ${web_source})
  return()
endif()

cmake_minimum_required(VERSION 3.16)

# Appends a file's bytes to `arrays`, and sets `out` to the initializer of its struct tw_asset.
function(embed out path file)
  set(type_.html "text/html; charset=utf-8")
  set(type_.css "text/css; charset=utf-8")
  set(type_.js "text/javascript; charset=utf-8")
  set(type_.json "application/json")
  set(type_.svg "image/svg+xml")
  get_filename_component(extension ${path} LAST_EXT)
  string(MAKE_C_IDENTIFIER "bytes${path}" name)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," hex "${hex}")
  set(arrays "${arrays}static const unsigned char ${name}[] = {\n${hex}};\n" PARENT_SCOPE)
  set(${out} "{\"${path}\", \"${type_${extension}}\", ${name}, sizeof ${name}}" PARENT_SCOPE)
endfunction()

# The Content-Security-Policy source that allows exactly this text.
function(policy_hash out text)
  set(alphabet ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  string(SHA256 hex "${text}")
  foreach(index RANGE 42)
    math(EXPR start "${index} / 2 * 3")
    string(SUBSTRING "${hex}00" ${start} 3 twelve_bits)
    math(EXPR digit "(0x${twelve_bits} >> (6 - ${index} % 2 * 6)) & 63")
    string(SUBSTRING ${alphabet} ${digit} 1 character)
    string(APPEND base64 ${character})
  endforeach()
  set(${out} "'sha256-${base64}='" PARENT_SCOPE)
endfunction()

function(concatenate out)
  foreach(file ${ARGN})
    file(READ ${web}/${file} text)
    string(APPEND whole "${text}")
  endforeach()
  set(${out} "${whole}" PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE files RELATIVE ${web} ${patterns})
embed(entry /api/v1/openapi.json ${openapi})
set(table "    ${entry},\n")
foreach(file ${files})
  embed(entry /${file} ${web}/${file})
  string(APPEND table "    ${entry},\n")
endforeach()

# One file cannot import, so the report's script is the modules end to end, main.js last.
set(modules ${files})
list(FILTER modules INCLUDE REGEX "\\.js$")
list(REMOVE_ITEM modules js/main.js)
concatenate(script ${modules} js/main.js)
string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
string(REPLACE "\nexport " "\n" script "${script}")
policy_hash(script_hash "${script}")

file(READ ${web}/index.html page)
string(REGEX MATCHALL "css/[a-z]+\\.css" sheets "${page}")
concatenate(style ${sheets})
policy_hash(style_hash "${style}")

file(READ ${web}/icon.svg icon HEX)
string(REGEX REPLACE "(..)" "%\\1" icon "${icon}")

# The page's one inline script is allowed by its hash. JupyterLab frames pages of its own origin.
string(REGEX MATCH "<script>([^<]*)</script>" inline_script "${page}")
policy_hash(inline_hash "${CMAKE_MATCH_1}")
string(CONCAT policy "default-src 'none'; script-src 'self' ${inline_hash}; style-src 'self'; "
  "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
  "frame-ancestors 'self'; require-trusted-types-for 'script'")

# That script and the links, which end the page's head, give way to what they link to.
string(FIND "${page}" "${inline_script}" links_start)
string(FIND "${page}" "</head>" links_end)
string(SUBSTRING "${page}" 0 ${links_start} before_links)
string(SUBSTRING "${page}" ${links_end} -1 after_links)
file(WRITE ${OUTPUT}.head "${before_links}"
  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
  "script-src ${script_hash}; style-src ${style_hash}; img-src data:; base-uri 'none'; "
  "form-action 'none'; require-trusted-types-for 'script'\">\n"
  "<link rel=\"icon\" href=\"data:image/svg+xml,${icon}\">\n<style>${style}</style>\n"
  "<script type=\"application/json\" id=\"job-document\">")
file(WRITE ${OUTPUT}.tail "</script>\n<script type=\"module\">${script}</script>\n${after_links}")
embed(head /report-head.html ${OUTPUT}.head)
embed(tail /report-tail.html ${OUTPUT}.tail)
file(REMOVE ${OUTPUT}.head ${OUTPUT}.tail)

file(WRITE ${OUTPUT} "/* Written by web/embed.cmake. */\n#include \"views/assets.h\"\n\n${arrays}\n"
  "const struct tw_asset tw_assets[] = {\n${table}    {NULL, NULL, NULL, 0},\n};\n"
  "const struct tw_asset tw_asset_report_head = ${head};\n"
  "const struct tw_asset tw_asset_report_tail = ${tail};\n"
  "const char tw_asset_policy[] = \"${policy}\";\n")
