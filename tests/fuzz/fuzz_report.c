/* Stored reports: whatever is accepted must survive merging, rules and every text view, and nothing
 * that a terminal obeys may come out. A NUL byte separates the documents of several nodes. */
#include <stdlib.h>
#include <string.h>

#include "alerts/judge_document.h"
#include "document/document.h"
#include "gate/baseline_write.h"
#include "gate/junit.h"
#include "merge/merge.h"
#include "merge/summary.h"
#include "store/file.h"
#include "views/text.h"

static void write_views(json_object *job)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    json_object *jobs = json_object_new_array();
    tw_json_append(jobs, tw_summary(job, TW_EXTENT_HEAD));
    tw_text_write_jobs(out, jobs);
    tw_text_write_closing(out, job, true);
    tw_text_write_status(out, job);
    tw_text_write_report(out, job);
    tw_text_write_json(out, job);
    fclose(out);
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] < ' ' && text[i] != '\n')
            abort();
    free(text);
    json_object_put(jobs);
}

static void judge(const json_object *job)
{
    static const char *const texts[] = {"rank any bytes > 1k", "rank rss > 1k", "left < 1h",
                                        "any alerts > 0"};
    struct tw_rule rule;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (tw_rule_parse(texts[i], &rule, NULL) != 0)
            abort();
        struct tw_judgement judgement = tw_rule_judge(&rule, job);
        if (judgement.holds && *judgement.doubt.text)
            abort();
    }
}

/* A job's own baseline must be readable, and accept it. */
static void pass_gate(json_object *job)
{
    struct tw_buffer text, xml;
    struct tw_gate gate = {&(struct tw_list){0}, NULL};
    tw_junit_write(tw_buffer_open(&xml), job, gate, NULL);
    tw_baseline_write(tw_buffer_open(&text), job);
    tw_buffer_close(&text);
    struct tw_baseline *baseline = tw_baseline_parse("b", text.text, text.size, NULL);
    gate.baseline = baseline;
    struct tw_verdict verdict = tw_gate_judge(gate, job);
    if (!baseline || verdict.failures.count > 0)
        abort();
    tw_junit_write(xml.out, job, gate, &verdict);
    tw_verdict_clear(&verdict);
    tw_baseline_destroy(baseline);
    free(tw_buffer_close(&xml));
    free(text.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tw_merge *merge = &(struct tw_merge){0};
    for (size_t start = 0, length; start < size; start += length + 1) {
        const char *text = (const char *)data + start;
        length = strnlen(text, size - start);
        FILE *in = fmemopen((char *)text, length, "r");
        json_object *document = tw_report_parse(in, NULL, "the input", NULL);
        fclose(in);
        if (document)
            tw_merge_add(merge, document, "the input", NULL);
    }
    json_object *job = tw_merge_finish(merge);
    if (!job)
        return 0;
    write_views(job);
    judge(job);
    json_object_put(tw_summary_of_node(job));
    json_object_put(tw_summary(job, TW_EXTENT_CUT));
    pass_gate(job);
    json_object_put(job);
    return 0;
}
