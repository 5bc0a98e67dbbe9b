#!lua flags=allow-oom
-- ARGV: a data set's name. Returns 1 if it was registered, and 0 if not.
return redis.call('HDEL', KEYS[1] .. 'datasets', ARGV[1])
