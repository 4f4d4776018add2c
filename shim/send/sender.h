/* sender.h: the thread that tells the daemon what the journal holds. All of it keeps errno. */
#ifndef TW_SEND_SENDER_H
#define TW_SEND_SENDER_H

/* Once, on a work stack, when the journal has its HELLO and PROCESS records. If a daemon is there,
 * it has been greeted on return. `before_batch` runs on the sender's thread, without tw_lock. */
void tw_sender_start(void (*before_batch)(void));

/* Has the next batch sent now, and does not wait for it. */
void tw_sender_hurry(void);

/* Returns at once if the daemon can read the journal for itself, and otherwise when it has been
 * told everything, cannot be reached, or two seconds have passed. Any thread, without tw_lock. */
void tw_sender_flush(void);

/* After a flush, when the process is about to end. A scheduler kills the daemon with the step whose
 * ranks started it, so this waits, for less than a second, until the daemon says that the counts
 * are stored or that others will see to it. Any later change is sent as usual. */
void tw_sender_await_storing(void);

/* Ends the thread, which a leak checker would report. Later flushes do its work themselves. */
void tw_sender_stop(void);

/* Around a fork, in the parent. `before_batch` may hold a lock of the loader's, which the child
 * would never see released. */
void tw_sender_before_fork(void);
void tw_sender_after_fork(void);

/* In the child of a fork: lets go of the parent's descriptors. */
void tw_sender_forked(void);

#endif
