#!lua flags=no-writes
-- Reads a job, and a page of its evidence. ARGV: job id, and the first batch wanted.
-- Returns {"missing"}, {"newer", format} or {"ok", batches in all, page}. After the first page
-- come the record, the outline, the webhook's state, Redis's time, and 1 if no worker can take it.
--include scheduler/lua/lib/lanes.lua

local PAGE_BYTES = 1048576
local PAGE_BATCHES = 1024
local STEP = 4
-- What scheduler/queue_view.c reads of a job that is done. Of any other, it gets the whole record.
local RESULT_FIELDS = {'phase', 'format', 'webhook', 'pass', 'progress', 'created_ms', 'started_ms',
    'finished_ms'}
local LANE_FIELDS = {'phase', 'class', 'format', 'tier', 'language', 'image', 'checker', 'needs'}

local function read_record(id)
    local values, record = redis.call('HMGET', job_key(id), unpack(RESULT_FIELDS)), {}
    if values[1] ~= 'done' then
        return redis.call('HGETALL', job_key(id))
    end
    for i, name in ipairs(RESULT_FIELDS) do
        if values[i] then
            record[#record + 1], record[#record + 2] = name, values[i]
        end
    end
    return record
end

-- Returns the number of batches in all, and those from first on that fit a page.
local function read_page(id, first)
    local evidence, page, bytes = job_key(id, 'evidence'), {}, 0
    local more = true
    while more and bytes < PAGE_BYTES and #page < PAGE_BATCHES do
        local from = first + #page
        local batches = redis.call('LRANGE', evidence, from, from + STEP - 1)
        for _, batch in ipairs(batches) do
            page[#page + 1], bytes = batch, bytes + #batch
        end
        more = #batches == STEP
    end
    count_work(bytes)
    return (more or first > 0) and redis.call('LLEN', evidence) or #page, page
end

return serve(function()
    local id, first = ARGV[1], tonumber(ARGV[2])
    local record = read_record(id)
    local format = field_of(record, 'format')
    if #record == 0 then
        return {'missing'}
    elseif tonumber(format) > JOB_RECORD_FORMAT then
        return {'newer', format}
    end
    local count, page = read_page(id, first)
    if first > 0 then
        return {'ok', count, page}
    end

    local webhook = field_of(record, 'webhook') and
        redis.call('HMGET', PREFIX .. 'webhook:job:' .. id, 'state', 'attempts', 'error') or {}
    local stranded = field_of(record, 'phase') == 'waiting' and
        #profiles_serving(lane_of(job_load_some(id, LANE_FIELDS))) == 0
    local outline = redis.call('GET', job_key(id, 'outline'))
    count_work(#(outline or ''))
    return {'ok', count, page, record, outline, webhook, NOW_MS, stranded and 1 or 0}
end)
