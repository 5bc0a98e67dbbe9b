#include "core/config.h"

const struct setting quotas_settings[] = {
    {"anonymous.secret", SETTING_TEXT, .secret = true,
     .help = "Keys the daily salt of anonymous callers' addresses. Give every broker the same."},
    {"broker.trusted_proxies", SETTING_LIST,
     .help = "Addresses or CIDR ranges whose forwarding header is believed."},
    {"broker.forwarded_header", SETTING_TEXT, "X-Forwarded-For",
     .help = "The header in which trusted proxies list the client's address."},
    {"jwt.issuer", SETTING_TEXT, .help = "The iss that a visitor's JWT must have."},
    {"jwt.audience", SETTING_TEXT, .help = "The aud that a visitor's JWT must have."},
    {"jwt.public_keys", SETTING_LIST,
     .help = "PEM files, at most 8, each with one RSA or EC key that signs visitors' JWTs."},
    {"policy.file", SETTING_TEXT,
     .help = "A YAML file of rules that allow and forbid jobs. Brokers follow changes to it."},
    {"examples.memory_mb", SETTING_NUMBER, "32", 0, 65536,
     .help = "Memory in which a broker keeps the answers of cached examples."},
    {"examples.check_wait_s", SETTING_NUMBER, "300", 1, 3600,
     .help = "How long publishing or rechecking an example waits for its run."},
    {0},
};
