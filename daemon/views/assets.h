/* assets.h: the files that are served as they are, which web/embed.cmake compiles into the program.
 * They are constant, so any thread may read them. */
#ifndef TW_VIEWS_ASSETS_H
#define TW_VIEWS_ASSETS_H

#include <stddef.h>

struct tw_asset {
    const char *path; /* in a URL */
    const char *content_type;
    const unsigned char *bytes;
    size_t size;
};

/* Generated: every file, ended by a NULL path; and the one-file report around its job document. */
extern const struct tw_asset tw_assets[];
extern const struct tw_asset tw_asset_report_head, tw_asset_report_tail;
extern const char tw_asset_policy[]; /* the Content-Security-Policy to serve the files with */

#endif
