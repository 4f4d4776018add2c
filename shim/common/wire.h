/* wire.h: what a rank tells its daemon.
 *
 * The socket is SOCK_SEQPACKET. A rank's packet is a run of whole records. A
 * record is a struct below, then its strings (each ends in NUL), then zeros up to a multiple of 8.
 * Numbers are in the node's byte order.
 *
 * A connection opens with HELLO. Batches follow, a few a second while anything changes, each closed
 * by a PROCESS record. A record comes after those that it refers to. All numbers are running
 * totals, so any record may come twice, and every new connection is sent everything.
 *
 * The daemon sends two things. A rank that has asked for a signal may get an order to raise it. A
 * rank that has shut down its own side, to say that it is about to end, gets one byte once it need
 * not wait any longer for its counts to be stored.
 *
 * The journal is a memfd, sealed against shrinking, that travels with HELLO. It holds the same
 * records but for EVENT, one after another from offset 0 and starting with HELLO, up to the first
 * zero length. The rank counts in place there and publishes a record by writing its length last,
 * so the daemon reads exact totals from it however the rank ends. */
#ifndef TW_COMMON_WIRE_H
#define TW_COMMON_WIRE_H

#include <stdint.h>

#include "shim/common/kinds.h"

#define TW_WIRE_MAGIC UINT32_C(0x48435754) /* "TWCH" */
#define TW_WIRE_NONE UINT32_MAX            /* no such module or site */
#define TW_WIRE_SCRIPT (UINT32_MAX - 1)    /* in place of a module: a Python frame */

enum {
    TW_WIRE_VERSION = 2,
    TW_WIRE_OLDEST_VERSION = 1,     /* it has only datatypes, and no record after REGION */
    TW_WIRE_MAX_PACKET = 64 * 1024, /* and so the largest record */
    TW_WIRE_MAX_JOURNAL = 128 * 1024 * 1024,
    TW_WIRE_MAX_MODULES = 4096,
    TW_WIRE_MAX_SITES = 65536, /* for one rank, call paths that create nothing included */
    TW_WIRE_MAX_FRAMES = 128,
    TW_WIRE_MAX_FINDINGS = 1024,
    TW_WIRE_MAX_REGIONS = 1024,
    TW_WIRE_CURVE_WINDOWS = 64,
    TW_WIRE_MAX_DOUBLINGS = 32, /* of a curve's windows: they then cover 17 years */
    TW_WIRE_SIZE_UNIT = 256,    /* bytes */
    TW_WIRE_MAX_BUILD_ID = 32,
    TW_WIRE_MAX_NAME = 256,           /* bytes in an example, a type's or a region's name */
    TW_WIRE_MAX_JOB_INFO = 32 * 1024, /* bytes in TYPEWATCH_JOB_INFO */
};

enum tw_wire_type {
    TW_WIRE_HELLO = 1,
    TW_WIRE_PROCESS,
    TW_WIRE_MODULE,
    TW_WIRE_SITE,
    TW_WIRE_TOTAL,
    TW_WIRE_NAME,
    TW_WIRE_FINDING,
    TW_WIRE_EVENT,
    TW_WIRE_REGION,
    TW_WIRE_KIND,
    TW_WIRE_DEADLINE,
    TW_WIRE_LAUNCH,
    TW_WIRE_CURVE,
};

/* A header's `handle`. HELLO and MODULE are about no handle, and have 0. */
#define TW_WIRE_HANDLE(kind) (1 + (kind))

struct tw_wire_header {
    uint32_t length; /* of the whole record, a multiple of 8 */
    uint16_t type;   /* enum tw_wire_type */
    uint16_t handle; /* TW_WIRE_HANDLE of an enum tw_kind */
};

enum tw_wire_hello_string {
    TW_HELLO_JOB,          /* the job's id */
    TW_HELLO_JOB_INFO,     /* TYPEWATCH_JOB_INFO as it stands, or "" */
    TW_HELLO_SCHEDULER_ID, /* or ""; a newline and the scheduler's alias may follow */
    TW_HELLO_MPI,          /* the first line of the library's version, or "" */
    TW_HELLO_STRINGS
};

/* Strings: those above, then `argument_count` words of the command line. Carries the journal's
 * descriptor, if there is one. `magic` and `version` keep their place in every version. */
struct tw_wire_hello {
    struct tw_wire_header header;
    uint32_t magic;
    uint32_t version;
    uint64_t start_ticks; /* field 22 of /proc/self/stat: with the pid, it names the process */
    uint64_t started_ns;  /* as in PROCESS: tells a program from the one that it execs */
    uint32_t pid;         /* as the process sees it */
    uint32_t argument_count;
};

enum tw_wire_phase {
    TW_PHASE_ACTIVE,
    TW_PHASE_FINALIZED, /* MPI_Finalize has returned, or the last session was closed */
};

/* Why a rank's counts, or their places, may be short. */
enum tw_wire_gap {
    TW_GAP_UNKNOWN_MPI = 1 << 0,   /* the shim only forwards */
    TW_GAP_NO_MEMORY = 1 << 1,     /* some handles are not in the ledger */
    TW_GAP_SITE_LIMIT = 1 << 2,    /* totals are exact, but some are on an overflow site */
    TW_GAP_FINDING_LIMIT = 1 << 3, /* some findings were not recorded */
    TW_GAP_REGION_LIMIT = 1 << 4,  /* some regions were not recorded */
    TW_GAP_TRACE_CUT = 1 << 5,     /* the trace stopped early or never started; counts go on */
    TW_GAP_BYPASSED = 1 << 6,      /* some calls reach MPI without passing through the shim */
    TW_GAP_BAD_WATCH = 1 << 7,     /* TYPEWATCH_WATCH was not understood; the default kinds count */
    TW_GAP_BAD_LIMITS = 1 << 8,    /* TYPEWATCH_LIMITS was not understood; the table's apply */
    TW_GAP_NO_REQUESTS = 1 << 9,   /* they were asked for, but their library is not loaded */
};

struct tw_wire_process {
    struct tw_wire_header header;
    int32_t rank;        /* -1 if unknown */
    int32_t world_size;  /* -1 if unknown */
    uint32_t phase;      /* enum tw_wire_phase */
    uint32_t gaps;       /* enum tw_wire_gap bits */
    uint64_t peak;       /* the most datatypes live at once */
    uint64_t low;        /* the fewest since the last batch */
    uint64_t rss_bytes;  /* 0 if unknown */
    uint64_t started_ns; /* CLOCK_MONOTONIC at the first watched call */
};

/* Why one kind's counts may be short. None of these makes the job incomplete. */
enum tw_wire_kind_gap {
    TW_KIND_GAP_BINDING = 1 << 0,  /* a language binding makes them without MPI's C calls */
    TW_KIND_GAP_UNSEEN = 1 << 1,   /* one was freed that the shim had not seen being made */
    TW_KIND_GAP_OPTIONAL = 1 << 2, /* some optional calls were not watched from the start */
    TW_KIND_GAP_BYPASSED = 1 << 3, /* a plugin's calls go straight to MPI */
};

/* One for each kind that the rank watches, before its first PROCESS. */
struct tw_wire_kind {
    struct tw_wire_header header;
    uint64_t peak; /* these two as in PROCESS; for datatypes they are there, and unused here */
    uint64_t low;
    uint64_t limit;      /* the most that the rank can hold; 0 if unknown */
    uint64_t refused_at; /* how many counted toward it when a call failed for it; 0 if none has */
    uint32_t pending;    /* constructors that have not returned; only for TW_TRAIT_CONTEXT */
    uint32_t gaps;       /* enum tw_wire_kind_gap bits */
    uint64_t shared; /* live requests that were complete at once, and take nothing of the limit */
};

/* At most one, from a rank that knows its time limit or runs under `run --signal`. */
struct tw_wire_deadline {
    struct tw_wire_header header;
    uint64_t time_limit;     /* when the scheduler ends the job, in seconds since 1970; or 0 */
    uint64_t signal_seconds; /* how long before a limit the rank wants its signal */
    uint32_t signal;         /* or 0 */
    uint32_t is_raised;
};

/* One, before the first PROCESS. Strings: an id that all ranks of one launch share, or "" if the
 * launcher gives none, and TYPEWATCH_TEST or "". Times are CLOCK_MONOTONIC. */
struct tw_wire_launch {
    struct tw_wire_header header;
    uint64_t began_ns; /* when MPI_Init returned, or else the first watched call */
    uint64_t ended_ns; /* when MPI_Finalize was called; 0 until then */
};

/* From the daemon, alone in its packet. */
struct tw_wire_order {
    uint32_t signal;
    uint32_t reserved;
    uint64_t time_ns; /* CLOCK_MONOTONIC: when to raise it */
};

enum tw_wire_module_flag {
    TW_MODULE_MAIN = 1 << 0, /* the executable */
    TW_MODULE_MPI = 1 << 1,  /* the MPI library or one of its plugins */
    /* In no stack, and with only a path, which may be relative: it caused TW_GAP_BYPASSED. */
    TW_MODULE_BYPASSES = 1 << 2,
};

/* Strings: the absolute path. Ids count up from 0; a library that is loaded again gets a new one.
 * On the socket it comes alone in its packet, with an open descriptor of the file if the file
 * at that path is still the one that was loaded. */
struct tw_wire_module {
    struct tw_wire_header header;
    uint32_t id;
    uint16_t flags;
    uint16_t build_id_size; /* 0 if it has none */
    uint8_t build_id[TW_WIRE_MAX_BUILD_ID];
    uint64_t inode;     /* of the mapped file, from /proc/self/maps; 0 if unknown */
    uint64_t loaded_ns; /* CLOCK_REALTIME when first seen: a file changed later is another file */
};

struct tw_wire_frame {
    uint32_t module; /* an id, TW_WIRE_SCRIPT, or TW_WIRE_NONE for code outside any file */
    uint32_t line;   /* of a script frame */
    uint64_t offset; /* return address minus load bias; a signal frame's address plus 1 */
};

enum tw_wire_site_flag {
    TW_SITE_OVERFLOW = 1 << 0,  /* stands for every stack past the limit; has no frames */
    TW_SITE_TRUNCATED = 1 << 1, /* the outermost frames are missing */
    TW_SITE_SIZED = 1 << 2,     /* `bytes_each` is set; else the kind's usual size stands for it */
};

/* Any watched call with its stack: commits and frees too, for findings and the profile. Ids count
 * up from 0. `frame_count` frames follow, innermost first and without the shim's own. Strings: the
 * example call or "", then the function and the file of each script frame in turn. */
struct tw_wire_site {
    struct tw_wire_header header;
    uint32_t id;
    uint16_t call; /* enum tw_call */
    uint16_t flags;
    uint32_t frame_count;
    uint32_t bytes_each; /* that MPI holds for any handle from here */
};

/* The daemon sums these for the rank's counts, and its calls by routine. */
struct tw_wire_total {
    struct tw_wire_header header;
    uint32_t site;
    uint32_t extra_units; /* of TW_WIRE_SIZE_UNIT: what its live handles hold beyond `bytes_each` */
    uint64_t calls;       /* made from here, failed ones too */
    uint64_t created;     /* these five are about the handles that this site created */
    uint64_t committed;
    uint64_t freed;
    uint64_t peak;
    uint64_t low;         /* the fewest live since the last batch */
    uint64_t nanoseconds; /* inside MPI for all of `calls`, estimated from a sample */
};

/* For a site that has held several handles at once; see curve.h. On the socket it comes only once
 * the rank's life has ended. */
struct tw_wire_curve {
    struct tw_wire_header header;
    uint32_t site;
    uint32_t live; /* these two at the last sample */
    uint64_t created;
    uint16_t windows; /* how many floors there are so far */
    uint16_t doublings;
    uint32_t last_made; /* the last window in which the site made a handle */
    uint32_t floors[TW_WIRE_CURVE_WINDOWS];
};

/* Strings: the name that MPI_Type_set_name gave a handle from this site. The last one counts. */
struct tw_wire_name {
    struct tw_wire_header header;
    uint32_t site;
    uint32_t reserved;
};

enum tw_finding_type {
    TW_FINDING_INVALID_FREE,
    TW_FINDING_CALL_AFTER_FINALIZE,
    TW_FINDING_FAILED_CALL,
    TW_FINDING_TYPES
};

/* Strings: what was wrong, in a few words ("already freed"). Ids count up from 0. */
struct tw_wire_finding {
    struct tw_wire_header header;
    uint32_t id;
    uint32_t type;         /* enum tw_finding_type */
    uint32_t site;         /* the offending call */
    uint32_t created_site; /* where its handle was made, or TW_WIRE_NONE */
    uint32_t freed_site;   /* where it was first freed, or TW_WIRE_NONE */
    uint32_t reserved;
    uint64_t count; /* may fall again, when a call that was presumed fatal returns well */
};

/* One call. Only a few a batch are sent; the rest are in the totals alone. */
struct tw_wire_event {
    struct tw_wire_header header;
    uint32_t site;
    int32_t result;
    uint64_t value;   /* the handle */
    uint64_t time_ns; /* CLOCK_MONOTONIC */
};

/* Strings: the stopwatch region's name. Ids count up from 0. Nested regions are included. */
struct tw_wire_region {
    struct tw_wire_header header;
    uint32_t id;
    uint32_t parent; /* the enclosing region, or TW_WIRE_NONE */
    uint64_t entries;
    uint64_t created;
    uint64_t freed;
    uint64_t nanoseconds;
    uint64_t unmatched_ends;
};

_Static_assert(sizeof(struct tw_wire_header) == 8, "wire layout");
_Static_assert(sizeof(struct tw_wire_hello) == 40, "wire layout");
_Static_assert(sizeof(struct tw_wire_process) == 56, "wire layout");
_Static_assert(sizeof(struct tw_wire_kind) == 56, "wire layout");
_Static_assert(sizeof(struct tw_wire_deadline) == 32, "wire layout");
_Static_assert(sizeof(struct tw_wire_launch) == 24, "wire layout");
_Static_assert(sizeof(struct tw_wire_curve) == 288, "wire layout");
_Static_assert(sizeof(struct tw_wire_order) == 16, "wire layout");
_Static_assert(sizeof(struct tw_wire_module) == 64, "wire layout");
_Static_assert(sizeof(struct tw_wire_frame) == 16, "wire layout");
_Static_assert(sizeof(struct tw_wire_site) == 24, "wire layout");
_Static_assert(sizeof(struct tw_wire_total) == 72, "wire layout");
_Static_assert(sizeof(struct tw_wire_name) == 16, "wire layout");
_Static_assert(sizeof(struct tw_wire_finding) == 40, "wire layout");
_Static_assert(sizeof(struct tw_wire_event) == 32, "wire layout");
_Static_assert(sizeof(struct tw_wire_region) == 56, "wire layout");

#endif
