/* Building a command's words, and reading replies. */
#include "core/redis.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/text.h"

enum { DIGITS_SIZE = 20 };

/* By hand, since printf would be most of the cost of a command. The result lies in room. */
static struct span digits_of(uint64_t number, uint8_t room[DIGITS_SIZE])
{
    size_t at = DIGITS_SIZE;
    do
        room[--at] = (uint8_t)('0' + number % 10);
    while (number /= 10);
    return (struct span){room + at, DIGITS_SIZE - at};
}

void redis_add_span(struct redis_args *args, struct span bytes)
{
    uint8_t room[DIGITS_SIZE];
    buffer_add_text(&args->encoded, "$");
    buffer_add_span(&args->encoded, digits_of(bytes.len, room));
    buffer_add_text(&args->encoded, "\r\n");
    buffer_add_span(&args->encoded, bytes);
    buffer_add_text(&args->encoded, "\r\n");
    args->count++;
}

void redis_add(struct redis_args *args, const char *text)
{
    redis_add_span(args, span_of(text));
}

void redis_add_number(struct redis_args *args, uint64_t number)
{
    uint8_t room[DIGITS_SIZE];
    redis_add_span(args, digits_of(number, room));
}

void redis_add_format(struct redis_args *args, const char *fmt, ...)
{
    AUTO_FREE char *text = NULL;
    va_list list;
    va_start(list, fmt);
    if (vasprintf(&text, fmt, list) < 0)
        abort();
    va_end(list);
    redis_add(args, text);
}

size_t redis_count(const redisReply *array)
{
    return array && array->type == REDIS_REPLY_ARRAY ? array->elements : 0;
}

const redisReply *redis_at(const redisReply *array, size_t index)
{
    return index < redis_count(array) ? array->element[index] : NULL;
}

struct span redis_span(const redisReply *reply)
{
    if (!reply || (reply->type != REDIS_REPLY_STRING && reply->type != REDIS_REPLY_STATUS))
        return (struct span){0};
    return (struct span){(const uint8_t *)reply->str, reply->len};
}

const char *redis_text(const redisReply *reply)
{
    return redis_span(reply).data ? reply->str : "";
}

uint64_t redis_number(const redisReply *reply)
{
    if (reply && reply->type == REDIS_REPLY_INTEGER)
        return reply->integer > 0 ? (uint64_t)reply->integer : 0;
    uint64_t number = 0;
    return text_to_number(redis_span(reply), UINT64_MAX, &number) ? number : 0;
}

const redisReply *redis_field(const redisReply *pairs, const char *name)
{
    for (size_t i = 0; i + 1 < redis_count(pairs); i += 2)
        if (span_equal(redis_span(pairs->element[i]), span_of(name)))
            return pairs->element[i + 1];
    return NULL;
}
