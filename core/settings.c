#include "core/config.h"

const struct setting core_settings[] = {
    {"redis.url", SETTING_TEXT, "redis://127.0.0.1:6379", .secret = true,
     .help = "Where Redis is: redis://[USER:PASSWORD@]HOST[:PORT][/DB], the same with rediss:// "
             "for TLS, or unix:///PATH[?db=DB]. Behind Sentinels, it is "
             "redis[s]+sentinel://[USER:PASSWORD@]HOST[:PORT],.../NAME[/DB]."},
    {"redis.user", SETTING_TEXT, .help = "The Redis ACL user, unless the URL names one."},
    {"redis.password", SETTING_TEXT, .secret = true,
     .help = "The Redis password, unless the URL holds one."},
    {"redis.sentinel_user", SETTING_TEXT, .help = "The ACL user on the Sentinels."},
    {"redis.sentinel_password", SETTING_TEXT, .secret = true,
     .help = "The password on the Sentinels, which never get Redis's own."},
    {"redis.wait_replicas", SETTING_NUMBER, "0", 0, 16,
     .help = "How many replicas must have a job, blob, suite, example, key or setting before the "
             "client is told that it is stored."},
    {"redis.wait_timeout_ms", SETTING_NUMBER, "2000", 10, 30000,
     .help = "How long to wait for those replicas, before answering 503."},
    {"redis.tls_name", SETTING_TEXT,
     .help = "The name that Redis's and the Sentinels' certificates must have. Empty means the "
             "host that is connected to."},
    {"redis.ca_file", SETTING_TEXT,
     .help = "PEM certificates to trust for rediss://. Empty means the system's."},
    {"redis.cert_file", SETTING_TEXT,
     .help = "A PEM client certificate, for a Redis that asks for one."},
    {"redis.key_file", SETTING_TEXT,
     .help = "The client certificate's PEM key. Empty means that redis.cert_file holds it."},
    {"redis.connect_timeout_ms", SETTING_NUMBER, "10000", 50, 600000,
     .help = "How long the name lookup, the connection and signing in may each take."},
    {"redis.timeout_ms", SETTING_NUMBER, "15000", 50, 600000,
     .help = "How long Redis may stay silent while it owes an answer, before the connection is "
             "made anew."},
    {"redis.ping_ms", SETTING_NUMBER, "10000", 50, 3600000,
     .help = "How often an idle connection is tested, and any is checked to be on the primary."},
    {"daemon.user", SETTING_TEXT, "nobody",
     .help = "The user that a broker, a scheduler and the Redis of `serve` become when root starts "
             "them."},
    {0},
};
