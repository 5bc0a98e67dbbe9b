-- Serving many calls in one run of a script, so that they share its set-up, its reads of common
-- records and its writes to them. core/redis_gatherer.h is the other end.

local ARGV = ARGV -- Within serve, those of the call in hand.

local CALLS_MARK = '--calls'
local MAX_WORK_BYTES = 1048576
local MAX_JOINED_WORDS = 1000

local chores, chore_named, joined, work_bytes = nil, {}, {}, 0

-- Within with_chores, runs act(subject) once for each name, at the end. Otherwise runs it now.
local function at_end(name, act, subject)
    if not chores then
        act(subject)
    elseif not chore_named[name] then
        chore_named[name] = true
        chores[#chores + 1] = {act, subject}
    end
end

local function send_joined(words)
    local count = words.count
    words.count, words.due = words.head, false
    if count > words.head then
        redis.call(unpack(words, 1, count))
    end
end

-- Adds one or two words to a command that is sent at the end. Nothing may read its key until then.
-- key is nil for a command that takes a list of keys.
local function write_later(command, key, first, second)
    local by_key = joined[command] or {}
    local words = by_key[key or command]
    if not words then
        words = {command, key, head = key and 2 or 1, count = key and 2 or 1}
        joined[command], by_key[key or command] = by_key, words
    end
    local count = words.count
    words[count + 1], words[count + 2] = first, second
    words.count = count + (second and 2 or 1)
    if count > MAX_JOINED_WORDS then
        send_joined(words)
    elseif not words.due then
        words.due = true
        at_end(words, send_joined, words)
    end
end

-- Returns a function like make, of two arguments, which calls make once for each pair.
local function remembering(make)
    local made = {}
    return function(first, second)
        local by_second = made[first] or {}
        if not by_second[second] then
            made[first], by_second[second] = by_second, make(first, second)
        end
        return by_second[second]
    end
end

local function failure_reply(failure)
    return {err = tostring(type(failure) == 'table' and failure.err or failure)}
end

-- Returns what act does. Every chore is done whatever fails, since earlier writes depend on them.
local function with_chores(act)
    local due = {}
    chores = due
    local ok, reply = pcall(act)
    chores = nil
    for _, chore in ipairs(due) do
        local done, failure = pcall(chore[1], chore[2])
        if ok and not done then
            ok, reply = false, failure
        end
    end
    return ok and reply or failure_reply(reply)
end

-- Counts a large part of a reply, or work that takes as long. Redis serves nobody else while a
-- script runs.
local function count_work(bytes)
    work_bytes = work_bytes + bytes
end

-- ARGV is one call's arguments, or CALLS_MARK and then for each call a count and its arguments.
-- Then the reply is a list, in which a call that fails spoils no other. Once the run has done much
-- work, the other calls are left out, unserved.
local function serve(handle)
    local words = ARGV
    return with_chores(words[1] ~= CALLS_MARK and handle or function()
        local replies, at = {}, 2
        while words[at] and work_bytes < MAX_WORK_BYTES do
            local last = at + tonumber(words[at])
            ARGV = {unpack(words, at + 1, last)}
            local ok, reply = pcall(handle)
            replies[#replies + 1] = ok and reply or failure_reply(reply)
            at = last + 1
        end
        return replies
    end)
end
