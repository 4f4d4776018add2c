/* Names and paths come from users' files, whatever is in them. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/names.h"
#include "symbols/origin.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    free(tw_name_shorten(text));
    if (strncmp(text, "_Z", 2) != 0) /* the demangler is the C++ runtime's */
        free(tw_name_from_symbol(text, true));
    char *path = tw_name_join_path("/work", text);
    if (path[0] != '/' || strstr(path, "/../") || strstr(path, "//"))
        abort();
    tw_origin_marks(text, path);
    tw_origin_installed_together(path, text);
    free(path);
    free(text);
    return 0;
}
