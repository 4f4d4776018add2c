/* descriptor.h: a file descriptor that the program may close, and whose number it may use again. */
#ifndef TW_HOST_DESCRIPTOR_H
#define TW_HOST_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>

struct tw_descriptor {
    bool open;
    int fd;
    dev_t device;
    ino_t inode;
};

/* Takes over `fd`, which may be -1, and moves it away from the numbers that programs expect. */
void tw_descriptor_adopt(struct tw_descriptor *descriptor, int fd);

/* The number, or -1 if it no longer stands for our file. */
int tw_descriptor_get(const struct tw_descriptor *descriptor);

/* Safe in the child of a fork. */
void tw_descriptor_close(struct tw_descriptor *descriptor);

#endif
