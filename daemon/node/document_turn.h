/* document_turn.h: the whole document of a large job takes more memory than the job itself, so
 * checkpoints and requests take turns to hold one. Any thread, without the node's lock. */
#ifndef TW_NODE_DOCUMENT_TURN_H
#define TW_NODE_DOCUMENT_TURN_H

#include "document/document.h"

/* tw_document_build. The turn lasts until the document is freed. Nobody waits for it for more than
 * a few seconds, since its holder may be waiting for the state directory. */
json_object *tw_document_build_in_turn(const struct tw_job *job, enum tw_extent extent,
                                       json_object *alerts, double now);

#endif
