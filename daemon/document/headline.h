/* headline.h: the one verdict that every view shows. No view chooses a culprit of its own. */
#ifndef TW_DOCUMENT_HEADLINE_H
#define TW_DOCUMENT_HEADLINE_H

#include "base/json.h"
#include "base/phrase.h"

/* Sets the job's `headline` and `condition` from the rest of it; call it again after any change.
 * Where the sites were cut, it keeps the frame that its last headline had for the same site. */
void tw_headline_set(json_object *job);

/* tw_site_frame_to_fix, for a document's list of sites and one site's stack. */
size_t tw_sites_frame_to_fix(const json_object *sites, const json_object *frames);

double tw_job_seconds(const json_object *job);

#endif
