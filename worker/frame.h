/* The protocol between a worker and the guest in its sandbox. A frame is a 4-byte big-endian length
 * and one msgpack map. docs/sandbox.md gives their order. */
#ifndef STOCKADE_WORKER_FRAME_H
#define STOCKADE_WORKER_FRAME_H

#include "core/codec.h"

enum {
    FRAME_PROTOCOL = 1,
    FRAME_PREFIX_BYTES = 4,
    FRAME_CHUNK_BYTES = 64 * 1024, /* The most data in one frame. */
    FRAME_MAX_GUEST_BYTES = FRAME_CHUNK_BYTES + 1024,
    FRAME_MAX_HOST_BYTES = 1024 * 1024,
    FRAME_WINDOW_BYTES = 256 * 1024, /* Input that may be under way before credit comes back. */
    FRAME_MAX_COLLECTED = 8,
    FRAME_MAX_MESSAGE_BYTES = 512,
};

enum frame_type {
    FRAME_NONE,
    /* From the worker. */
    FRAME_PUT,  /* place, name, folder, data: adds to a file, or makes a folder. */
    FRAME_SYNC, /* Asks for a READY. */
    FRAME_RUN,  /* role, command, env, name (artifact), collect, switches, limits, bytes (memory) */
    FRAME_INPUT, /* stream, data */
    FRAME_CLOSE, /* stream. Also from the guest, at the end of an interactive step's stdout. */
    /* From the guest. */
    FRAME_READY,  /* protocol, bytes (held in files). After booting, each SYNC and each EXIT. */
    FRAME_OUTPUT, /* stream, data */
    FRAME_CREDIT, /* stream, bytes */
    FRAME_FILE,   /* index (into collect), data */
    FRAME_EXIT,   /* status (of wait), memory_kb, bytes (of the artifact) */
    FRAME_FAULT,  /* message: the guest cannot go on. */
    /* From the worker, before any file: as RUN, but the process waits at its gate, and READY
     * follows. The next RUN lets it go on, and a SYNC ends it. */
    FRAME_STANDBY,
};

/* A stream's number is its descriptor in the program. */
enum stream_id { STREAM_STDIN, STREAM_STDOUT, STREAM_STDERR, STREAM_REQUEST, STREAM_REPLY };
enum { STREAM_IDS = STREAM_REPLY + 1, STANDBY_GATE_FD = STREAM_IDS };

enum step_role {
    STEP_TEST,    /* As the program's user, in /work. */
    STEP_COMPILE, /* As the compiler's user, in /build. At most once, before any test. */
    STEP_PROBE,   /* For the self-check: no process, the guest itself touches file_mb of memory. */
};

enum file_place {
    PLACE_JOB, /* /job, and so the compiler's /build and each test's /work. */
    PLACE_RUN, /* /work, for the next test alone. */
};

struct frame {
    enum frame_type type;
    uint32_t protocol, stream, index, status;
    uint32_t place, role; /* An enum file_place and an enum step_role. */
    uint32_t processes, open_files, file_mb;
    uint64_t bytes, memory_kb;
    bool folder, harness, interactive;
    const char *name, *message;
    struct texts command, env, collect;
    struct span data;
};

static inline bool stream_is_input(uint32_t stream)
{
    return stream == STREAM_STDIN || stream == STREAM_REQUEST;
}

void frame_encode(const struct frame *frame, struct buffer *out); /* Adds to *out. */
/* Pure, and safe on any bytes. Reads the first frame of *in into *frame and arena, with every
 * member in range, and advances *in only on success.
 * -EAGAIN: more bytes are needed. -EMSGSIZE, -EBADMSG: drop the peer. */
int frame_next(struct span *in, size_t max_bytes, struct arena *arena, struct frame *frame,
               struct error *err);

#endif
