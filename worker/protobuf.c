#include "worker/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_64 = 1, WIRE_BYTES = 2, WIRE_32 = 5, VARINT_MAX_BYTES = 10 };

static bool varint_next(struct span *in, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < MIN(in->len, (size_t)VARINT_MAX_BYTES); i++) {
        *number |= (uint64_t)(in->data[i] & 0x7f) << 7 * i;
        if (in->data[i] < 0x80) {
            *in = span_slice(*in, i + 1, SIZE_MAX);
            return true;
        }
    }
    return false;
}

bool protobuf_next(struct span *in, struct protobuf_field *field)
{
    uint64_t key;
    if (!varint_next(in, &key))
        return false;
    *field = (struct protobuf_field){.tag = key >> 3};
    uint64_t wire = key & 7, len = wire == WIRE_64 ? 8 : 4;
    if (wire == WIRE_VARINT)
        return varint_next(in, &field->number);
    if (wire == WIRE_BYTES ? !varint_next(in, &len) : wire != WIRE_64 && wire != WIRE_32)
        return false;
    field->bytes = span_slice(*in, 0, len);
    *in = span_slice(*in, field->bytes.len, SIZE_MAX);
    return true;
}

struct protobuf_field protobuf_find(struct span message, uint64_t tag)
{
    struct protobuf_field field;
    while (protobuf_next(&message, &field)) {
        if (field.tag == tag)
            return field;
    }
    return (struct protobuf_field){0};
}
