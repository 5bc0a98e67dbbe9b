#include "cli/data_options.h"

#include <stdio.h>

#include "core/text.h"

enum { MAX_SHOWN_CHARACTERS = 1000 };

const struct command_option data_options[] = {
    {.name = "datasets", .value = "NAME,...", .help = "Data sets to mount in /stockade/data"},
    {.name = "observe", .help = "Record the files, programs and network attempts"},
    {0},
};

json_t *data_options_split(const char *words)
{
    json_t *list = json_array();
    AUTO_FREE char *copy = memory_string(words);
    for (char *rest = copy, *word; (word = strsep(&rest, ","));)
        json_array_append_new(list, json_from_text(word));
    return list;
}

void data_options_add(json_t *job, const struct invocation *call)
{
    const char *names = command_option(call, "datasets");
    if (names)
        json_object_set_new(job, "datasets", data_options_split(names));
    if (command_option(call, "observe"))
        json_object_set_new(job, "observe", json_true());
}

static void show_step(const json_t *step)
{
    static const char *const kinds[] = {"files", "programs", "network"};
    const json_t *effects = json_object_get(step, "effects");
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        const json_t *list = json_object_get(effects, kinds[kind]);
        for (size_t i = 0; i < json_array_size(list); i++) {
            AUTO_BUFFER struct buffer text = {0};
            AUTO_BUFFER struct buffer line = {0};
            json_add_to(&text, json_array_get(list, i), JSON_COMPACT);
            text_add_printable(&line, buffer_span(&text), MAX_SHOWN_CHARACTERS);
            fprintf(stderr, "observed %s: %s\n", kinds[kind], buffer_text(&line));
        }
    }
    json_int_t omitted = json_integer_value(json_object_get(effects, "omitted"));
    if (omitted)
        fprintf(stderr, "observed %lld more, which did not fit\n", (long long)omitted);
}

void data_options_show_effects(const json_t *result)
{
    const json_t *tests = json_object_get(result, "tests");
    show_step(json_object_get(result, "compile"));
    for (size_t i = 0; i < json_array_size(tests); i++)
        show_step(json_array_get(tests, i));
}
