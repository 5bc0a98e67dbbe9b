#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "worker/effects.h"

#define MESSAGE(text)                                                                              \
    {                                                                                              \
        (const uint8_t *)(text), sizeof(text) - 1                                                  \
    }
#define HEADER(type) "\x08\x00" type "\x00\x00\x00\x00\x00"
#define PROGRAM "\x0a\x09\x3a\x03\x08\xea\x07\x42\x02/w" /* User 1002, in /w. */
#define GUEST "\x0a\x02\x3a\x00"
#define UNREACHABLE "\x12\x02\x10\x65"

static const struct {
    struct span message;
    const char *shown; /* NULL: it leaves nothing. */
} cases[] = {
    {MESSAGE(HEADER("\x07") PROGRAM "\x32\x09../../x/\xff"), "\"/x/\xef\xbf\xbd\""},
    {MESSAGE(HEADER("\x07") PROGRAM "\x32\x01x\x38\x01"), "\"/w/x\",\"access\":\"write\""},
    {MESSAGE(HEADER("\x07") PROGRAM "\x32\x10/stockade/data/s"), "\"classified\""},
    {MESSAGE(HEADER("\x07") PROGRAM "\x32\x11/stockade/data/sx"), "\"system\""},
    {MESSAGE(HEADER("\x07") GUEST "\x32\x01x"), NULL},
    {MESSAGE(HEADER("\x06") PROGRAM UNREACHABLE), "\"send\",\"address\":null"},
    {MESSAGE(HEADER("\x06") PROGRAM), NULL},
    {MESSAGE(HEADER("\x0a") PROGRAM UNREACHABLE "\x32\x04\x0a\x00\x00\x50"),
     "\"[::]:80\",\"error\":\"ENETUNREACH\""},
    {MESSAGE(HEADER("\x0a") PROGRAM UNREACHABLE "\x32\x04\x01\x00/s"), NULL},
    {MESSAGE("\x08\x00\x07\x00\x05\x00\x00\x00"), "\"omitted\":5"},
    {MESSAGE("\xff\xff\x07\x00\x00\x00\x00\x00" PROGRAM), NULL},
};

static void take_one(struct span message, struct buffer *out)
{
    struct dataset set = {"s", LABEL_CLASSIFIED, "/"};
    struct effects effects = {.sets = {&set, 1}, .room_bytes = effects_room_bytes(1)};
    effects_add(&effects, message);
    effects_take(&effects, out);
}

static void each_message_shows_what_it_says(void **state)
{
    (void)state;
    const char *nothing = "{\"files\":[],\"programs\":[],\"network\":[],\"omitted\":0}";
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER struct buffer out = {0};
        take_one(cases[i].message, &out);
        if (!strstr(buffer_text(&out), cases[i].shown ? cases[i].shown : nothing))
            fail_msg("case %zu gave %s", i, buffer_text(&out));
    }
}

static void damage_still_gives_json(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct span whole = cases[i].message;
        for (size_t at = 0; at < whole.len * 256; at++) {
            size_t len = at % 2 ? whole.len : at / 256 + 1;
            AUTO_FREE uint8_t *copy = memcpy(memory_new(len, 1), whole.data, len);
            copy[at / 256] = (uint8_t)at;
            AUTO_BUFFER struct buffer out = {0};
            take_one((struct span){copy, len}, &out);
            AUTO_JSON json_t *json = json_loads(buffer_text(&out), JSON_ALLOW_NUL, NULL);
            assert_int_equal(json_object_size(json), 4);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_message_shows_what_it_says),
                                       cmocka_unit_test(damage_still_gives_json)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
