/* sender.h: the thread that tells the daemon what the journal holds. */
#ifndef TW_SEND_SENDER_H
#define TW_SEND_SENDER_H

/* Once, when the journal has its HELLO and PROCESS records. If a daemon is there, it has been
 * greeted on return. `before_batch` runs on the sender's thread, without tw_lock. */
void tw_sender_start(void (*before_batch)(void));

/* Has the next batch sent now, and does not wait for it. Keeps errno. */
void tw_sender_hurry(void);

/* Returns at once if the daemon can read the journal for itself, and otherwise when it has been
 * told everything, cannot be reached, or two seconds have passed. Any thread, without tw_lock. */
void tw_sender_flush(void);

/* In the child of a fork: lets go of the parent's descriptors. */
void tw_sender_forked(void);

#endif
