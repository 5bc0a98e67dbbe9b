/* What a sandbox sends: frames, the rules for their order, a harness's packets, gVisor's trace. */
#include <errno.h>

#include "tests/fuzz/fuzz.h"
#include "worker/dialogue.h"
#include "worker/effects.h"
#include "worker/packet.h"

enum { INPUT_BYTES = 100 };

/* Adds each frame, encoded again, to *out. Returns why reading stopped. */
static int read_stream(struct span input, size_t piece_bytes, struct buffer *out)
{
    for (size_t arrived = 0;;) {
        AUTO_ARENA struct arena arena = {0};
        struct span at_hand = span_slice(input, 0, arrived), rest = at_hand;
        struct frame frame;
        struct error err = {0};
        int result = frame_next(&rest, FRAME_MAX_GUEST_BYTES, &arena, &frame, &err);
        REQUIRE((result == 0) == (rest.len < at_hand.len));
        if (result == 0) {
            REQUIRE(frame.stream < STREAM_IDS && frame.index < FRAME_MAX_COLLECTED);
            REQUIRE(frame.data.len <= FRAME_CHUNK_BYTES);
            frame_encode(&frame, out);
            take_bytes(&input, at_hand.len - rest.len);
            arrived = rest.len;
        } else if (result != -EAGAIN || arrived == input.len) {
            return result;
        } else {
            arrived += MIN(piece_bytes, input.len - arrived);
        }
    }
}

static void fuzz_stream(struct span input, struct arena *arena)
{
    (void)arena;
    size_t piece_bytes = 1 + take_byte(&input) % 16;
    AUTO_BUFFER struct buffer whole = {0};
    AUTO_BUFFER struct buffer in_pieces = {0};
    AUTO_BUFFER struct buffer again = {0};
    REQUIRE(read_stream(input, SIZE_MAX, &whole) == read_stream(input, piece_bytes, &in_pieces));
    REQUIRE(buffers_equal(&whole, &in_pieces));
    REQUIRE(read_stream(buffer_span(&whole), SIZE_MAX, &again) == -EAGAIN);
    REQUIRE(buffers_equal(&whole, &again));
}

/* What the worker knows by its own count, to hold the dialogue's answers against. */
struct step {
    bool running, harness;
    size_t collect_count;
    uint64_t credit[STREAM_IDS];
    bool collected[FRAME_MAX_COLLECTED];
};

static struct step start_step(struct dialogue *dialogue, uint8_t choice)
{
    struct step step = {.running = true,
                        .harness = choice & 1,
                        .collect_count = (size_t)(choice >> 1) % (FRAME_MAX_COLLECTED + 1)};
    dialogue_sent(dialogue, &(struct frame){.type = FRAME_RUN,
                                            .harness = step.harness,
                                            .collect.count = step.collect_count});
    dialogue_sent(dialogue, &(struct frame){.type = FRAME_INPUT, .data.len = INPUT_BYTES});
    step.credit[STREAM_STDIN] = INPUT_BYTES;
    return step;
}

static void require_in_turn(struct step *step, const struct frame *frame)
{
    REQUIRE(step->running);
    if (frame->type == FRAME_OUTPUT) {
        REQUIRE(frame->data.len > 0);
        REQUIRE(frame->stream == STREAM_STDOUT || frame->stream == STREAM_STDERR ||
                (frame->stream == STREAM_REPLY && step->harness));
    } else if (frame->type == FRAME_CREDIT) {
        REQUIRE(frame->bytes <= step->credit[frame->stream]);
        step->credit[frame->stream] -= frame->bytes;
    } else if (frame->type == FRAME_FILE) {
        REQUIRE(frame->index < step->collect_count && !step->collected[frame->index]);
        step->collected[frame->index] = true;
    } else {
        REQUIRE(frame->type == FRAME_EXIT);
        step->running = false;
    }
}

/* The worker starts a step whenever the guest is ready. Frames have one byte of length here, which
 * a fuzzer gets right more often than four. */
static void fuzz_dialogue(struct span input, struct arena *arena)
{
    uint8_t choice = take_byte(&input);
    struct dialogue dialogue = {.readies_due = 1};
    struct step step = {0};
    while (input.len) {
        struct span body = take_counted(&input);
        AUTO_BUFFER struct buffer wire = {0};
        buffer_add(&wire, (uint8_t[]){0, 0, 0, (uint8_t)body.len}, FRAME_PREFIX_BYTES);
        buffer_add_span(&wire, body);
        struct span rest = buffer_span(&wire);
        struct frame frame;
        struct error err = {0};
        if (frame_next(&rest, FRAME_MAX_GUEST_BYTES, arena, &frame, &err) < 0 ||
            dialogue_heard(&dialogue, &frame, &err) < 0) {
            require_explained(&err);
            REQUIRE(!strpbrk(err.text, "\n\r\x1b"));
        } else if (frame.type == FRAME_READY) {
            REQUIRE(!step.running);
            step = start_step(&dialogue, choice++);
        } else {
            require_in_turn(&step, &frame);
        }
    }
}

/* Adds each byte of each packet to *out, after its packet's kind. Returns why reading stopped. */
static int read_packets(struct span input, size_t piece_bytes, struct buffer *out)
{
    struct packet_reader reader = {0};
    struct span at_hand = take_bytes(&input, 0);
    for (;;) {
        struct packet packet;
        int result = packet_next(&reader, &at_hand, &packet);
        if (result == 0) {
            REQUIRE(packet.kind != PACKET_DONE || packet.bytes.len <= PACKET_MAX_DONE_BYTES);
            buffer_add_text(out, packet.bytes.len ? "" : "empty");
            for (size_t i = 0; i < packet.bytes.len; i++)
                buffer_add(out, (uint8_t[]){(uint8_t)packet.kind, packet.bytes.data[i]}, 2);
        } else if (result != -EAGAIN || input.len == 0) {
            return result;
        } else {
            at_hand.data = input.data - at_hand.len;
            at_hand.len += take_bytes(&input, piece_bytes).len;
        }
    }
}

static void fuzz_packets(struct span input, struct arena *arena)
{
    (void)arena;
    size_t piece_bytes = 1 + take_byte(&input) % 16;
    AUTO_BUFFER struct buffer whole = {0};
    AUTO_BUFFER struct buffer in_pieces = {0};
    REQUIRE(read_packets(input, SIZE_MAX, &whole) == read_packets(input, piece_bytes, &in_pieces));
    REQUIRE(buffers_equal(&whole, &in_pieces));
}

static void fuzz_trace(struct span input, struct arena *arena)
{
    (void)arena;
    enum { WRAPPING_BYTES = 80 }; /* The names of the lists, and the count of what was omitted. */
    struct dataset set = {"s", LABEL_CLASSIFIED, "/"};
    struct effects effects = {.sets = {&set, 1}, .room_bytes = (size_t)take_byte(&input) * 8};
    while (input.len)
        effects_add(&effects, take_counted(&input));
    AUTO_BUFFER struct buffer text = {0};
    effects_take(&effects, &text);
    REQUIRE(text.len <= effects.room_bytes + WRAPPING_BYTES);
    AUTO_JSON json_t *read = json_loadb(buffer_text(&text), text.len, JSON_ALLOW_NUL, NULL);
    REQUIRE(json_object_size(read) == 4);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_mode modes[] = {
        {'S', fuzz_stream}, {'D', fuzz_dialogue}, {'P', fuzz_packets}, {'T', fuzz_trace}, {0}};
    return fuzz_dispatch(modes, data, size);
}
