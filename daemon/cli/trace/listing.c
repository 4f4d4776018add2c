#include "cli/trace/listing.h"

#include "cli/trace/line.h"
#include "cli/trace/program.h"

struct listing {
    FILE *out;
    const struct tw_trace_header *header;
    const struct tw_trace_request *request;
    struct tw_traced_sites sites;
    struct tw_trace_program program;
    bool paused;
};

static void show(struct listing *listing, const struct tw_traced_call *call)
{
    const struct tw_trace_request *request = listing->request;
    if (!tw_trace_filter_takes_call(&request->filter, call))
        return;
    struct tw_traced_site *site = tw_traced_sites_find(&listing->sites, call->site);
    if (!tw_trace_filter_takes_site(&request->filter, site))
        return;
    struct tw_trace_line line = {listing->header, call, site, request->details};
    if (request->form == TW_TRACE_AS_C)
        tw_trace_program_add(&listing->program, &line);
    else if (request->form == TW_TRACE_AS_JSONL)
        tw_trace_jsonl_write(listing->out, &line);
    else
        tw_trace_line_write(listing->out, &line);
}

/* A call that handed out several types is shown once. */
static void show_live(struct listing *listing, const struct tw_types *types)
{
    const struct tw_traced_call *shown = NULL;
    for (const struct tw_live_type *type = tw_types_oldest(types); type && !ferror(listing->out);
         type = TAILQ_NEXT(type, in_order))
        if (type->origin != shown)
            show(listing, shown = type->origin);
}

static int show_all(struct listing *listing, struct tw_trace_reader *reader)
{
    const struct tw_trace_request *request = listing->request;
    const struct tw_traced_call *call;
    if (request->form == TW_TRACE_AS_C)
        tw_trace_program_begin(&listing->program, listing->out, listing->header);
    while (!ferror(listing->out) && (call = tw_trace_reader_next(reader))) {
        listing->paused |= call->is_control;
        if (!request->only_live)
            show(listing, call);
    }
    if (request->only_live)
        show_live(listing, tw_trace_reader_types(reader));
    return request->form == TW_TRACE_AS_C ? tw_trace_program_end(&listing->program) : 0;
}

struct tw_trace_listed tw_trace_list(FILE *out, struct tw_trace_input *input,
                                     struct tw_symbols *symbols,
                                     const struct tw_trace_request *request)
{
    struct listing listing = {out, &input->header, request, .sites = {.symbols = symbols}};
    struct tw_trace_listed listed = {.ending = TW_TRACE_DAMAGED,
                                     .why = {"cannot be read: there is not enough memory"}};
    struct tw_trace_reader *reader =
        tw_trace_reader_create(input, &listing.sites, request->only_live);
    if (reader && show_all(&listing, reader) == 0) {
        listed.ending = tw_trace_reader_ending(reader, &listed.why);
        listed.paused = listing.paused;
        listed.left_out = listing.program.left_out;
    }
    tw_trace_reader_destroy(reader);
    tw_traced_sites_clear(&listing.sites);
    return listed;
}
