/* Reads the fields of a protocol buffer in place. It allocates nothing, and a message may be cut
 * short: the last field then has the bytes that are there. */
#ifndef STOCKADE_WORKER_PROTOBUF_H
#define STOCKADE_WORKER_PROTOBUF_H

#include "core/memory.h"

struct protobuf_field {
    uint64_t tag;
    uint64_t number;   /* Of a varint. */
    struct span bytes; /* Of anything else. */
};

/* Advances *in. False at the end, or at damage. */
bool protobuf_next(struct span *in, struct protobuf_field *field);
/* The first field with that tag, or one that is all zero. */
struct protobuf_field protobuf_find(struct span message, uint64_t tag);

#endif
