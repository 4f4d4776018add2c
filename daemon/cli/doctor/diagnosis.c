#include "cli/doctor/diagnosis.h"

#include <limits.h>
#include <stdarg.h>

#include "base/text.h"

void tw_diagnose(struct tw_diagnosis *diagnosis, enum tw_grade grade, const char *remedy,
                 const char *format, ...)
{
    static const char *const grades[] = {"ok", "note", "PROBLEM"};
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tw_text_disarm(text);
    printf("%-7s  %-10s  %s\n", grades[grade], diagnosis->topic, text);
    if (remedy)
        printf("%-7s  %-10s  -> %s\n", "", "", remedy);
    fflush(stdout); /* the next check may wait for a file system, or fork */
    diagnosis->problems += grade == TW_GRADE_PROBLEM;
}
