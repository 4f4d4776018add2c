#include "client/locate.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/process.h"
#include "base/text.h"

int tw_locate_shim(char path[PATH_MAX], struct tw_error *error)
{
    static const char *const places[] = {TW_BIN_TO_LIB, "../lib", "../lib64", "."};
    const char *program = tw_process_program();
    int bin_length = (int)(tw_text_basename(program) - program);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        char guess[PATH_MAX];
        snprintf(guess, sizeof guess, "%.*s%s/" TW_SHIM_NAME, bin_length, program, places[i]);
        if (realpath(guess, path) && access(path, R_OK) == 0)
            return 0;
    }
    return tw_fail(error, "cannot find %.*s%s/" TW_SHIM_NAME "; install typewatch again",
                   bin_length, program, places[0]);
}
