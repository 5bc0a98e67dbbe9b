#include "worker/frame.h"

#include <errno.h>

static const char *const type_names[] = {"none",  "put",   "sync",    "run",    "input",
                                         "close", "ready", "output",  "credit", "file",
                                         "exit",  "fault", "standby", NULL};

#define FIELD(member, kind) CODEC_FIELD(struct frame, member, kind)
static const struct codec_field fields[] = {
    {FIELD(type, CODEC_ENUM), .names = type_names},
    {FIELD(protocol, CODEC_U32)},
    {FIELD(stream, CODEC_U32), .max = STREAM_IDS - 1},
    {FIELD(index, CODEC_U32), .max = FRAME_MAX_COLLECTED - 1},
    {FIELD(status, CODEC_U32), .max = UINT16_MAX},
    {FIELD(place, CODEC_U32), .max = PLACE_RUN},
    {FIELD(role, CODEC_U32), .max = STEP_PROBE},
    {FIELD(processes, CODEC_U32)},
    {FIELD(open_files, CODEC_U32)},
    {FIELD(file_mb, CODEC_U32)},
    {FIELD(bytes, CODEC_U64), .max = 1ULL << 40},
    {FIELD(memory_kb, CODEC_U64), .max = 1ULL << 30},
    {FIELD(folder, CODEC_FLAG)},
    {FIELD(harness, CODEC_FLAG)},
    {FIELD(interactive, CODEC_FLAG)},
    {FIELD(name, CODEC_TEXT), .max = 4096},
    {FIELD(message, CODEC_TEXT), .max = FRAME_MAX_MESSAGE_BYTES},
    {FIELD(command, CODEC_TEXTS), .max = 4096},
    {FIELD(env, CODEC_TEXTS), .max = 4096},
    {FIELD(collect, CODEC_TEXTS)},
    {FIELD(data, CODEC_BYTES), .max = FRAME_CHUNK_BYTES},
    {0},
};
static const struct codec_shape shape = {"frame", sizeof(struct frame), fields, 0};

void frame_encode(const struct frame *frame, struct buffer *out)
{
    size_t start = out->len;
    buffer_extend(out, FRAME_PREFIX_BYTES);
    codec_encode(&shape, frame, CODEC_WHOLE, out);
    size_t len = out->len - start - FRAME_PREFIX_BYTES;
    for (size_t i = FRAME_PREFIX_BYTES; i-- > 0; len >>= 8)
        out->data[start + i] = (uint8_t)len;
}

int frame_next(struct span *in, size_t max_bytes, struct arena *arena, struct frame *frame,
               struct error *err)
{
    if (in->len < FRAME_PREFIX_BYTES)
        return -EAGAIN;
    size_t len = 0;
    for (size_t i = 0; i < FRAME_PREFIX_BYTES; i++)
        len = len << 8 | in->data[i];
    if (len > max_bytes)
        return error_set(err, EMSGSIZE, "a frame is larger than %zu bytes", max_bytes);
    struct span body = span_slice(*in, FRAME_PREFIX_BYTES, len);
    if (body.len < len)
        return -EAGAIN;

    /* The codec's words may quote the peer, so they are not passed on. */
    if (codec_decode(&shape, body, arena, frame, err) < 0 || frame->type == FRAME_NONE ||
        frame->collect.count > FRAME_MAX_COLLECTED)
        return error_set(err, EBADMSG, "a frame is damaged");
    *in = span_slice(*in, FRAME_PREFIX_BYTES + len, SIZE_MAX);
    return 0;
}
