/* What a step did, gathered from gVisor's trace messages. A message is hostile input: a program
 * chooses most of its bytes. No call here touches a file or a socket. */
#ifndef STOCKADE_WORKER_EFFECTS_H
#define STOCKADE_WORKER_EFFECTS_H

#include "core/dataset.h"
#include "core/json.h"

/* A message is read up to this length, in which three ordinary paths fit. */
enum { EFFECTS_MESSAGE_BYTES = 16 * 1024 };

/* Each has its own share of the room, so that a flood of one kind hides no other. */
enum effect_kind {
    EFFECT_DATA,
    EFFECT_FILE,
    EFFECT_FAILED_OPEN,
    EFFECT_PROGRAM,
    EFFECT_NETWORK,
    EFFECT_KINDS
};

/* Starts as {.sets = ..., .room_bytes = ...}. */
struct effects {
    struct datasets sets; /* Borrowed. */
    size_t room_bytes;    /* For one step. */

    json_t *seen[EFFECT_KINDS]; /* The entries in order, each under its own text. */
    size_t used_bytes[EFFECT_KINDS];
    uint64_t omitted;
    uint32_t dropped; /* By gVisor, since the boot. */
};

/* The room of each step of a job. No step draws on another's. */
size_t effects_room_bytes(size_t test_count);
/* The trace session for runsc's --pod-init-config, sending to the socket at endpoint. */
json_t *effects_session(const char *endpoint);
void effects_add(struct effects *effects, struct span message);
/* Adds the step's effects to *out as JSON, and starts on the next step. */
void effects_take(struct effects *effects, struct buffer *out);
void effects_free(struct effects *effects);

#endif
