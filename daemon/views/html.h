/* html.h: the dashboard and one job document as a single file that needs no server. */
#ifndef TW_VIEWS_HTML_H
#define TW_VIEWS_HTML_H

#include <json-c/json.h>
#include <stdio.h>

/* Give it an uncut document. Flushes `out`; -1 and errno on failure. */
int tw_html_write(FILE *out, json_object *document);

#endif
