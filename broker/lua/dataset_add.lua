#!lua
-- Registers a data set, or replaces its record. ARGV: name, record, and the most sets there may be.
-- Returns 1 if it is new, 0 if it was replaced, and -1 if there is no room.
local key = KEYS[1] .. 'datasets'

if redis.call('HEXISTS', key, ARGV[1]) == 0 and redis.call('HLEN', key) >= tonumber(ARGV[3]) then
    return -1
end
return redis.call('HSET', key, ARGV[1], ARGV[2])
