#include "core/yaml.h"

#include <errno.h>
#include <yaml.h>

#include "core/text.h"

enum { MAX_DEPTH = 32, MAX_ALIASED_BYTES = 4 << 20, BYTES_PER_NODE = 64 };

struct reader {
    yaml_parser_t parser;
    yaml_event_t event; /* The current one. */
    struct span text;
    json_t *anchors;
    json_t *lines; /* By a container's address and a key or index within it; or NULL. */
    size_t aliased_bytes;
    struct error *err;
};

static int read_node(struct reader *reader, size_t depth, json_t **out);

static int refuse(const struct reader *reader, const char *reason)
{
    return error_set(reader->err, EINVAL, "line %zu: %s", reader->event.start_mark.line + 1,
                     reason);
}

static int advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    const yaml_parser_t *parser = &reader->parser;
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return 0;
    /* A fault in the encoding comes with an offset instead of a line. */
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR)
        for (size_t i = 0; i < MIN(parser->problem_offset, reader->text.len); i++)
            line += reader->text.data[i] == '\n';
    return error_set(reader->err, EINVAL, "line %zu: %s", line,
                     parser->problem ? parser->problem : "not YAML");
}

static int read_scalar(const struct reader *reader, json_t **out)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL"};
    const yaml_event_t *event = &reader->event;
    const char *text = (const char *)event->data.scalar.value;
    if (strlen(text) != event->data.scalar.length)
        return refuse(reader, "text cannot hold a NUL");
    bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag;
    *out = json_from_text(plain && text_find(nulls, COUNT_OF(nulls), text) >= 0 ? NULL : text);
    return 0;
}

/* Charges what an alias will take once it is copied to this depth. */
static int charge(struct reader *reader, json_t *value, size_t depth)
{
    reader->aliased_bytes += BYTES_PER_NODE + json_string_length(value);
    if (reader->aliased_bytes > MAX_ALIASED_BYTES || depth > MAX_DEPTH)
        return refuse(reader, "aliases make the document too large");
    int result = 0;
    for (size_t i = 0; i < json_array_size(value) && result == 0; i++)
        result = charge(reader, json_array_get(value, i), depth + 1);
    for (void *at = json_object_iter(value); at && result == 0;
         at = json_object_iter_next(value, at)) {
        reader->aliased_bytes += strlen(json_object_iter_key(at));
        result = charge(reader, json_object_iter_value(at), depth + 1);
    }
    return result;
}

static int read_alias(struct reader *reader, size_t depth, json_t **out)
{
    json_t *value = json_object_get(reader->anchors, (const char *)reader->event.data.alias.anchor);
    if (!value)
        return refuse(reader, "this alias has no complete anchor before it");
    int result = charge(reader, value, depth);
    if (result == 0)
        *out = json_deep_copy(value);
    return result;
}

static void note_line(const struct reader *reader, const json_t *container, const char *key)
{
    if (!reader->lines)
        return;
    AUTO_FREE char *place = memory_format("%p/%s", (const void *)container, key);
    json_object_set_new(reader->lines, place,
                        json_integer((json_int_t)reader->event.start_mark.line + 1));
}

size_t yaml_member_line(const json_t *lines, const json_t *map, const char *key)
{
    AUTO_FREE char *place = memory_format("%p/%s", (const void *)map, key);
    return (size_t)json_integer_value(json_object_get(lines, place));
}

size_t yaml_item_line(const json_t *lines, const json_t *list, size_t index)
{
    AUTO_FREE char *key = memory_format("%zu", index);
    return yaml_member_line(lines, list, key);
}

static int read_sequence(struct reader *reader, size_t depth, json_t *list)
{
    int result = 0;
    while ((result = advance(reader)) == 0 && reader->event.type != YAML_SEQUENCE_END_EVENT) {
        AUTO_FREE char *index = memory_format("%zu", json_array_size(list));
        note_line(reader, list, index);
        json_t *item = NULL;
        result = read_node(reader, depth + 1, &item);
        if (result < 0)
            break;
        json_array_append_new(list, item);
    }
    return result;
}

static int read_pair(struct reader *reader, size_t depth, json_t *map)
{
    AUTO_JSON json_t *key = NULL;
    int result = read_node(reader, depth + 1, &key);
    if (result < 0)
        return result;
    const char *name = json_string_value(key);
    if (!name)
        return refuse(reader, "a key must be text");
    if (json_object_get(map, name)) {
        AUTO_FREE char *reason = memory_format("the key \"%s\" is repeated", name);
        return refuse(reader, reason);
    }
    note_line(reader, map, name);
    json_t *value = NULL;
    result = advance(reader);
    if (result == 0)
        result = read_node(reader, depth + 1, &value);
    if (result == 0)
        json_object_set_new(map, name, value);
    return result;
}

static int read_mapping(struct reader *reader, size_t depth, json_t *map)
{
    int result = 0;
    while (result == 0 && (result = advance(reader)) == 0 &&
           reader->event.type != YAML_MAPPING_END_EVENT)
        result = read_pair(reader, depth, map);
    return result;
}

/* Starts at the node's first event, and ends at its last. */
static int read_node(struct reader *reader, size_t depth, json_t **out)
{
    const yaml_event_t *event = &reader->event;
    if (depth > MAX_DEPTH)
        return refuse(reader, "it nests too deeply");
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth, out);

    AUTO_FREE char *anchor = NULL;
    AUTO_JSON json_t *value = NULL;
    int result = 0;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = memory_string((const char *)event->data.sequence_start.anchor);
        value = json_array();
        result = read_sequence(reader, depth, value);
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        anchor = memory_string((const char *)event->data.mapping_start.anchor);
        value = json_object();
        result = read_mapping(reader, depth, value);
    } else {
        anchor = memory_string((const char *)event->data.scalar.anchor);
        result = read_scalar(reader, &value);
    }
    if (result < 0)
        return result;
    if (anchor)
        json_object_set(reader->anchors, anchor, value);
    *out = json_incref(value);
    return 0;
}

/* A stray "---" at the end starts an empty document, which loses nothing and is let pass. */
static int read_stream(struct reader *reader, json_t **out)
{
    AUTO_JSON json_t *found = json_null();
    int result = advance(reader);
    while (result == 0 && (result = advance(reader)) == 0 &&
           reader->event.type != YAML_STREAM_END_EVENT) {
        if (reader->event.type == YAML_DOCUMENT_START_EVENT ||
            reader->event.type == YAML_DOCUMENT_END_EVENT)
            continue;
        size_t line = reader->event.start_mark.line + 1;
        AUTO_JSON json_t *document = NULL;
        result = read_node(reader, 0, &document);
        if (result == 0 && json_is_null(found))
            found = json_incref(document);
        else if (result == 0 && !json_is_null(document))
            result = error_set(reader->err, EINVAL, "line %zu: a second document starts", line);
    }
    if (result == 0)
        *out = json_incref(found);
    return result;
}

int yaml_to_json(struct span text, json_t **out, struct error *err)
{
    return yaml_to_json_with_lines(text, out, NULL, err);
}

int yaml_to_json_with_lines(struct span text, json_t **out, json_t *lines, struct error *err)
{
    *out = NULL;
    struct reader reader = {.text = text, .lines = lines, .err = err};
    if (!yaml_parser_initialize(&reader.parser))
        return error_system(err, ENOMEM, "cannot read YAML");
    yaml_parser_set_input_string(&reader.parser, text.len ? text.data : (const uint8_t *)"",
                                 text.len);
    reader.anchors = json_object();
    int result = read_stream(&reader, out);
    json_decref(reader.anchors);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return result;
}
