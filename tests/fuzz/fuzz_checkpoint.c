/* A stored document that a daemon takes up again. After a NUL byte, a packet from a rank that has
 * come back. */
#include "tests/unit/feeding.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t length = strnlen((const char *)data, size);
    json_object *checkpoint = tw_json_parse((const char *)data, length, NULL);
    if (!checkpoint)
        return 0;
    struct rig rig;
    rig_open(&rig, checkpoint);
    json_object_put(checkpoint);
    rig_tick(&rig);
    struct tw_feed *feed = &rig.feeds[0];
    if (length < size && feed->rank && !feed->rank->retired)
        tw_feed_packet(feed, data + length + 1, size - length - 1, &(int){-1}, NULL);
    rig_tick(&rig);
    json_object_put(rig_checkpoint(&rig));
    for (size_t i = 0; i < rig.job->ranks.count; i++)
        rig_end_rank(&rig, rig.job->ranks.items[i]);
    tw_job_end(rig.job, rig.now);
    tw_judge_end(rig.judge, rig.now);
    json_object_put(rig_checkpoint(&rig));
    rig_close(&rig);
    return 0;
}
