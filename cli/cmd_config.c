#include <inttypes.h>

#include "cli/help.h"
#include "core/text.h"

enum { HELP_COLUMN = 4, MAX_SHOWN_CHARACTERS = 4096 };

static const struct command_option options[] = {
    {"markdown", .help = "Print the defaults, as the tables of the manual."},
    {"template", .help = "Print a settings file that has every default, commented out."},
    {0},
};

static int order_settings_cb(const void *left, const void *right)
{
    return strcmp(((const struct setting *)left)->name, ((const struct setting *)right)->name);
}

static struct setting *sorted_settings(size_t *count)
{
    struct buffer all = {0};
    for (const struct setting *const *table = all_settings; *table; table++)
        for (const struct setting *setting = *table; setting->name; setting++)
            buffer_add(&all, setting, sizeof(*setting));
    *count = all.len / sizeof(struct setting);
    if (all.data)
        qsort(all.data, *count, sizeof(struct setting), order_settings_cb);
    return (struct setting *)(void *)all.data;
}

static void add_range(struct buffer *out, const struct setting *setting)
{
    static const char *const kinds[] = {[SETTING_TEXT] = "text",
                                        [SETTING_NUMBER] = "number",
                                        [SETTING_FLAG] = "true or false",
                                        [SETTING_LIST] = "list"};
    if (setting->type == SETTING_NUMBER && setting->max)
        buffer_format(out, "%" PRIu64 " to %" PRIu64, setting->min, setting->max);
    else
        buffer_add_text(out, setting->secret ? "secret" : kinds[setting->type]);
}

static void add_help(struct buffer *out, const struct setting *setting)
{
    buffer_format(out, "%s%s", setting->help,
                  text_ends_with_any_case(setting->help, ".") ? "" : ".");
}

static void print_setting(const struct config *config, const struct setting *setting)
{
    const char *value = config_as_text(config, setting->name);
    bool hidden = setting->secret && value[0] && config_was_set(config, setting->name);
    AUTO_BUFFER struct buffer text = {0};
    text_add_printable(&text, span_of(hidden ? "(hidden)" : value), MAX_SHOWN_CHARACTERS);
    printf("%s =%s%s\n%*s", setting->name, text.len ? " " : "", buffer_text(&text), HELP_COLUMN,
           "");
    buffer_truncate(&text, 0);
    add_help(&text, setting);
    buffer_add_text(&text, " (");
    add_range(&text, setting);
    buffer_add_text(&text, ")");
    help_print_wrapped(stdout, buffer_text(&text), HELP_COLUMN);
}

static void print_row(const struct config *defaults, const struct setting *setting,
                      const char *previous)
{
    size_t section_len = strcspn(setting->name, ".");
    if (strncmp(setting->name, previous, section_len + 1) != 0)
        printf("\n### %.*s\n\n| Setting | Default | Takes | Meaning |\n|---|---|---|---|\n",
               (int)section_len, setting->name);
    const char *value = config_as_text(defaults, setting->name);
    const char *quote = value[0] ? "`" : "";
    AUTO_BUFFER struct buffer row = {0};
    buffer_format(&row, "| `%s` | %s%s%s | ", setting->name, quote, value, quote);
    add_range(&row, setting);
    buffer_add_text(&row, " | ");
    add_help(&row, setting);
    printf("%s |\n", buffer_text(&row));
}

static void print_commented(const struct config *defaults, const struct setting *setting)
{
    AUTO_BUFFER struct buffer text = {0};
    add_help(&text, setting);
    buffer_add_text(&text, " (");
    add_range(&text, setting);
    const char *value = config_as_text(defaults, setting->name);
    printf("\n## %s)\n#%s: \"%s\"\n", buffer_text(&text), setting->name, value);
}

static int run(const struct invocation *call)
{
    const char *prefix = call->operands.count ? call->operands.items[0] : "";
    size_t count = 0;
    AUTO_FREE struct setting *settings = sorted_settings(&count);
    struct config *defaults = config_new();
    const char *previous = "";
    for (size_t i = 0; i < count; i++) {
        if (!text_starts_with(settings[i].name, prefix))
            continue;
        if (command_option(call, "markdown"))
            print_row(defaults, &settings[i], previous);
        else if (command_option(call, "template"))
            print_commented(defaults, &settings[i]);
        else
            print_setting(call->config, &settings[i]);
        previous = settings[i].name;
    }
    config_free(defaults);
    return previous[0] ? EXIT_PASSED
                       : command_fail(EXIT_USAGE, "no setting's name starts with \"%s\"", prefix);
}

const struct command command_config = {
    .name = "config",
    .operands = "[PREFIX]",
    .summary = "Show each setting, its value and its meaning.",
    .details = "The values are those that any other command would get from the same file, "
               "environment and --set options. Secrets are hidden.",
    .options = {options},
    .max_operands = 1,
    .run = run,
};
