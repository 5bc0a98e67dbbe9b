/* A subcommand. cli/cmd_NAME.c defines `const struct command command_NAME`. */
#ifndef STOCKADE_CLI_COMMAND_H
#define STOCKADE_CLI_COMMAND_H

#include "core/codec.h"
#include "core/config.h"

enum { EXIT_PASSED = 0, EXIT_NOT_PASSED = 1, EXIT_USAGE = 2, EXIT_SERVICE = 3 };

struct command_option {
    const char *name;    /* Without the dashes. */
    char letter;         /* A short form, or 0. */
    const char *value;   /* The value's name in the help, or NULL for a switch. */
    const char *setting; /* If not NULL, the option sets this setting. */
    const char *help;
};

/* A parsed command line. Options may stand anywhere before "--". Every command also takes --help,
 * --config FILE and --set NAME=VALUE. */
struct invocation {
    const struct command *command;
    struct config *config;
    struct texts operands;
    struct texts rest; /* What follows "--", for a command with takes_rest. */
    struct given_option *given;
    size_t given_count;
};

struct command {
    const char *name;
    const char *operands;                    /* For the help: "PROBLEM SUBMISSION..." */
    const char *summary;                     /* One line. */
    const char *details;                     /* More help, or NULL. */
    const struct command_option *options[8]; /* Lists that end with {0}; they can be shared. */
    size_t min_operands, max_operands;
    bool takes_rest; /* Otherwise what follows "--" is operands. */
    /* Either subcommands (`key add`), which end with NULL, or run, which returns the exit code. */
    const struct command *const *subcommands;
    int (*run)(const struct invocation *call);
};

/* Generated; ends with NULL. */
extern const struct command *const all_commands[];

/* Parses the words after the program's name, runs the command and returns the exit code. */
int command_main(struct texts words);

/* The option's last value ("" for a switch), or NULL if it was not given. */
const char *command_option(const struct invocation *call, const char *name);
/* Leaves *out alone if the option was not given. */
int command_number(const struct invocation *call, const char *name, uint64_t min, uint64_t max,
                   uint64_t *out, struct error *err);
/* Prints "stockade: TEXT" on stderr, made safe for a terminal, and returns exit_code. */
int command_fail(int exit_code, const char *fmt, ...) __attribute__((format(printf, 2, 3)));

#endif
