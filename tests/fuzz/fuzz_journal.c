/* A rank's shared memory, read when it is half written and again when it is whole. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/unit/feeding.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct rig rig;
    rig_open(&rig, NULL);
    int journal = memfd_create("journal", MFD_CLOEXEC);
    const size_t cuts[] = {0, size / 2, size};
    for (size_t i = 0; i < 2; i++) {
        tw_file_write_all(journal, data + cuts[i], cuts[i + 1] - cuts[i]);
        tw_feed_journal(&rig.feeds[0], journal, NULL);
        rig_tick(&rig);
        if (!rig_adds_up(&rig))
            abort();
    }
    close(journal);
    json_object_put(rig_checkpoint(&rig));
    rig_close(&rig);
    return 0;
}
