/* upgrade.h: adds to a document of an earlier release the fields that came since. */
#ifndef TW_DOCUMENT_UPGRADE_H
#define TW_DOCUMENT_UPGRADE_H

#include "base/json.h"

void tw_document_upgrade(json_object *document);

#endif
