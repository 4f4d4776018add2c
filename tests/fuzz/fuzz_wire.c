/* Packets from two ranks' sockets. Each is a byte that chooses the rank and whether a second
 * passes, two bytes of length, and the packet. Whatever is accepted must add up and make valid
 * JSON. */
#include "tests/unit/feeding.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum {
        PREFIX = 3
    };
    struct rig rig;
    rig_open(&rig, NULL);
    for (size_t at = 0, length; size - at > PREFIX; at += PREFIX + length) {
        length = data[at + 1] | data[at + 2] << 8;
        length = length < size - at - PREFIX ? length : size - at - PREFIX;
        struct tw_feed *feed = &rig.feeds[data[at] % RIG_RANKS];
        /* A copy of its own, so that reading past its end is caught. */
        void *packet = memcpy(malloc(length + !length), data + at + PREFIX, length);
        if (!feed->rank->retired && tw_feed_packet(feed, packet, length, &(int){-1}, NULL) != 0)
            rig_end_rank(&rig, feed->rank);
        free(packet);
        if (data[at] & RIG_RANKS)
            rig_tick(&rig);
    }
    json_object_put(rig_checkpoint(&rig));
    for (size_t i = 0; i < RIG_RANKS; i++)
        rig_end_rank(&rig, rig.feeds[i].rank);
    rig_tick(&rig);
    if (!rig_adds_up(&rig))
        abort();
    rig_close(&rig);
    return 0;
}
