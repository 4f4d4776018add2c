#include "views/assets.h"

#include <string.h>

const struct tw_asset *tw_asset_find(const char *url_path)
{
    if (strcmp(url_path, "/") == 0)
        url_path = "/index.html";
    for (const struct tw_asset *asset = tw_assets; asset->path; asset++) {
        if (strcmp(asset->path, url_path) == 0)
            return asset;
    }
    return NULL;
}
