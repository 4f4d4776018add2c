#include "symbols/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    MAX_TEMPLATE_ARGUMENTS = 32 /* bytes that are still shown */
};

char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

static bool skip(const char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0)
        return false;
    *text += length;
    return true;
}

/* What follows the bracket that closes the one at `text`. */
static const char *past_group(const char *text)
{
    size_t brackets = 0, angles = 0;
    do {
        if (strchr("([{", *text))
            brackets++;
        else if (strchr(")]}", *text) && brackets)
            brackets--;
        else if (*text == '<' && !brackets) /* inside other brackets it may be a comparison */
            angles++;
        else if (*text == '>' && !brackets && angles)
            angles--;
        text++;
    } while (*text && (brackets || angles));
    return text;
}

static const char *past_word(const char *text)
{
    while (isalnum((unsigned char)*text) || *text == '_')
        text++;
    return text;
}

/* `text` follows the word "operator". Its signs are no brackets, and its spaces end no type. */
static const char *past_operator(const char *text)
{
    if (skip(&text, "()"))
        return text;
    return text + (*text == ' ' ? strcspn(text, "(") : strspn(text, "<>=!+-*/%&|^~,[]"));
}

static const char *past_parameters(const char *text)
{
    text = past_group(text);
    while (skip(&text, " const") || skip(&text, " volatile") || skip(&text, " &&") ||
           skip(&text, " &"))
        continue;
    return text;
}

static bool skip_noise(const char **text)
{
    return skip(text, "(anonymous namespace)::") || skip(text, "__cxx11::") || skip(text, "__1::");
}

static const char *put_template_arguments(FILE *out, const char *text)
{
    char kept[MAX_TEMPLATE_ARGUMENTS + 1];
    size_t length = 0;
    const char *end = past_group(text);
    while (text < end && length < MAX_TEMPLATE_ARGUMENTS) {
        if (skip_noise(&text))
            continue;
        if (text[0] != ' ' || text[1] != '>')
            kept[length++] = *text;
        text++;
    }
    kept[length] = '\0';
    fputs(text < end ? "<...>" : kept, out);
    return end;
}

/* Writes the next piece of a name, if it is worth showing, and returns what follows it. */
static const char *put_piece(FILE *out, const char *text)
{
    const char *end = text;
    if (skip_noise(&end))
        return end;
    if (skip(&end, "{lambda") || skip(&end, "$_")) {
        end = *text == '{' ? past_group(text) : past_word(end);
        fputs("{lambda}", out);
        skip(&end, "::operator()");
        return end;
    }
    if (*text == '(')
        return past_parameters(text);
    if (*text == '[')
        return past_group(text);
    if (*text == '<')
        return put_template_arguments(out, text);
    end = *text == '{' ? past_group(text) : past_word(text);
    if (end - text == 8 && strncmp(text, "operator", 8) == 0)
        end = past_operator(end);
    if (end == text)
        end++;
    fwrite(text, 1, end - text, out);
    return end;
}

char *tw_name_shorten(const char *demangled)
{
    struct tw_buffer name;
    size_t start = 0;
    FILE *out = tw_buffer_open(&name);
    if (!out)
        return NULL;
    for (const char *text = demangled; *text;) {
        if (*text != ' ')
            text = put_piece(out, text);
        else if (*++text && !strchr("<[", *text))
            start = ftell(out); /* all that came before was the result's type */
    }
    char *result =
        tw_buffer_close(&name) ? strdup(start < name.size ? name.text + start : demangled) : NULL;
    free(name.text);
    return result;
}

/* The procedure in a module's symbol: __halo_MOD_pack (GNU), halo_mp_pack_ (Intel), _QMhaloPpack
 * (Flang). Fortran names are folded to lower case, so a capital is never a part of one. */
static const char *past_module(const char *symbol, bool fortran)
{
    const char *mark;
    if (strncmp(symbol, "__", 2) == 0 && (mark = strstr(symbol, "_MOD_")))
        return mark + strlen("_MOD_");
    if (strncmp(symbol, "_Q", 2) == 0 && (mark = strrchr(symbol, 'P')))
        return mark + 1;
    if (fortran && (mark = strstr(symbol, "_mp_")))
        return mark + strlen("_mp_");
    return symbol;
}

/* Cython writes each scope as LENGTH NAME "_". Before the name of a `def` it may put a serial
 * number, so that 3get_size is no scope "get": one is known by a number after it, or a capital. */
char *tw_name_from_cython(const char *symbol)
{
    bool is_def = skip(&symbol, "__pyx_pw_") || skip(&symbol, "__pyx_pf_");
    if (!(is_def || skip(&symbol, "__pyx_f_")) || !isdigit((unsigned char)*symbol))
        return NULL;
    char *name = malloc(strlen(symbol) + 1), *end = name;
    if (!name)
        return NULL;
    for (;;) {
        size_t length = strtoul(symbol, NULL, 10);
        symbol += strspn(symbol, "0123456789");
        if (length == 0 || length >= strlen(symbol) || symbol[length] != '_' ||
            (is_def && !isdigit((unsigned char)symbol[length + 1]) &&
             !isupper((unsigned char)*symbol)))
            break;
        end = mempcpy(end, symbol, length);
        *end++ = '.';
        symbol += length + 1;
    }
    memcpy(end, symbol, strlen(symbol) + 1);
    return name;
}

char *tw_name_from_symbol(const char *symbol, bool fortran)
{
    /* ".constprop.0", ".cold", "._omp_fn.1", a contained procedure's ".0", "@GLIBC_2.2.5" */
    size_t length = strcspn(symbol, ".@");
    char *name = length ? strndup(symbol, length) : strdup(symbol);
    if (!name)
        return NULL;
    char *demangled = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    char *result = demangled ? tw_name_shorten(demangled) : tw_name_from_cython(name);
    if (!result) {
        const char *plain = past_module(name, fortran);
        length = strlen(plain);
        if (fortran && length > 1 && islower((unsigned char)*plain) && plain[length - 1] == '_' &&
            name[0] != '_')
            length--;
        result = length ? strndup(plain, length) : strdup(name);
    }
    free(demangled);
    free(name);
    return result;
}

char *tw_name_join_path(const char *directory, const char *file)
{
    char *path;
    bool relative = file[0] != '/' && directory && *directory;
    if (asprintf(&path, "%s%s%s", relative ? directory : "", relative ? "/" : "", file) < 0)
        return NULL;
    if (path[0] != '/')
        return path;
    size_t kept = 0;
    for (const char *part = path; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        if (length == 2 && part[0] == '.' && part[1] == '.') {
            while (kept && path[--kept] != '/')
                continue;
        } else if (length != 1 || part[0] != '.') {
            path[kept++] = '/';
            memmove(path + kept, part, length);
            kept += length;
        }
        part += length;
    }
    path[kept ? kept : 1] = '\0';
    return path;
}
