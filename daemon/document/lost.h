/* lost.h: a running node's document whose daemon has stopped writing it. */
#ifndef TW_DOCUMENT_LOST_H
#define TW_DOCUMENT_LOST_H

#include "base/json.h"

/* Ends all that it shows as going on: its ranks, launches, alerts and forecasts. */
void tw_document_mark_lost(json_object *document);

#endif
