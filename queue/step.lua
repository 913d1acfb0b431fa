-- One atomic step: a list of operations, each given as its name, its number of arguments and
-- those arguments. The first to return something ends the step, and that is the reply.
-- A "unit" is what a worker can lease: "mailbox:NAME" or "job:ID". docs/storage.md lists the keys.

local prefix = ARGV[1]
local group = 'workers' -- This is also the only consumer's name, since a lease records its own holder.
local call = redis.call
local op = {}

local function key(kind, name) return prefix .. kind .. ':' .. name end

local function now()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function wake(topic) call('PUBLISH', prefix .. 'wakeups', topic) end

local function schedule(set, delay, member)
  call('ZADD', prefix .. set, now() + delay, member)
  wake('clock')
end

-- Leases. A unit has a lease key while its entry waits on a stream, while a worker holds it, and
-- while it waits for a retry.

local deliver

-- await_worker starts the time after which a job's Delay is reported, if it has one.
function op.await_worker(unit)
  local after = call('HGET', key('lease', unit), 'delay_after')
  if after then schedule('delays', after, unit) end
end

local function begin_delay(unit)
  local to, message = unpack(call('HMGET', key('lease', unit), 'delay_to', 'delay_began'))
  if to and call('HSETNX', key('lease', unit), 'delayed', 1) == 1 then deliver(to, message) end
end

local function end_delay(unit)
  local to, message = unpack(call('HMGET', key('lease', unit), 'delay_to', 'delay_ended'))
  if not to then return end
  call('ZREM', prefix .. 'delays', unit)
  if call('HDEL', key('lease', unit), 'delayed') == 1 then deliver(to, message) end
end

local function enqueue(unit, stream)
  stream = call('HGET', key('lease', unit), 'moved') or stream
  local entry = call('XADD', stream, '*', 'unit', unit)
  call('SADD', prefix .. 'streams', stream)
  call('HSET', key('lease', unit), 'stream', stream, 'entry', entry)
  if stream == prefix .. 'ready' then return end
  op.await_worker(unit)
  wake(stream)
end

local function drop(stream, entry)
  call('XACK', stream, group, entry)
  call('XDEL', stream, entry)
end

-- Jobs have the same owner if their ids agree up to the first slash.
local function owner_of(unit) return unit:match('^[^/]*') end

local function served_key(stream) return key('served', stream:sub(#prefix + 1)) end

-- record_served records that an owner has had a worker until now. That matters only while jobs wait.
local function record_served(unit, stream)
  if call('XLEN', stream) == 0 then return call('DEL', served_key(stream)) end
  local time = call('TIME')
  call('HSET', served_key(stream), owner_of(unit), time[1] * 1000000 + time[2])
end

-- dequeue takes a unit off its stream, and so fences its holder out. It returns that stream.
local function dequeue(unit)
  local stream, entry = unpack(call('HMGET', key('lease', unit), 'stream', 'entry'))
  drop(stream, entry)
  call('HDEL', key('lease', unit), 'entry', 'holder', 'step', 'idle')
  if call('HDEL', key('lease', unit), 'picked') == 1 then record_served(unit, stream) end
  return stream
end

local function is_active(unit) return call('EXISTS', key('lease', unit)) == 1 end

local function is_current(unit, entry) return call('HGET', key('lease', unit), 'entry') == entry end

local function holds(unit, holder) return call('HGET', key('lease', unit), 'holder') == holder end

function op.acquire(unit, stream, entry, holder, batch)
  if not is_current(unit, entry) then
    drop(stream, entry)
    return 'fenced'
  end
  call('HSET', key('lease', unit), 'holder', holder)
  end_delay(unit)
  return {
    call('HINCRBY', key('lease', unit), 'attempt', 1),
    call('LRANGE', key('messages', unit), 0, batch - 1),
    call('HGETALL', key('state', unit)),
  }
end

-- requeue replaces an entry that a worker has read with a new one at the end of its stream.
function op.requeue(unit, entry)
  if is_current(unit, entry) then enqueue(unit, dequeue(unit)) end
end

-- fence lets only the holder go on, and only once for each numbered step. A gap in the numbers
-- means that Redis lost a step in a fail-over, so that what the holder knows is not what is stored.
function op.fence(unit, holder, step)
  if not holds(unit, holder) then return 'fenced' end
  local ahead = step - (call('HGET', key('lease', unit), 'step') or 0)
  if ahead < 1 then return 'repeated' end
  if ahead > 1 then return 'fenced' end
  call('HSET', key('lease', unit), 'step', step)
end

function op.renew(unit, holder)
  if not holds(unit, holder) then return 'fenced' end
  local stream, entry = unpack(call('HMGET', key('lease', unit), 'stream', 'entry'))
  call('XCLAIM', stream, group, group, 0, entry, 'JUSTID')
end

-- reset_attempts makes the next attempt the second, however many there have been.
function op.reset_attempts(unit) call('HSET', key('lease', unit), 'attempt', 1) end

-- release ends a lease. If the unit has messages left, it gets a new entry after the delay.
function op.release(unit, delay)
  local stream = dequeue(unit)
  if call('EXISTS', key('messages', unit)) == 0 then
    call('DEL', key('lease', unit))
  elseif tonumber(delay) > 0 then
    schedule('retries', delay, unit)
  else
    enqueue(unit, stream)
  end
end

-- Mailboxes.

-- A mailbox that had messages before is active already.
function deliver(unit, body)
  if call('RPUSH', key('messages', unit), body) == 1 and not is_active(unit) then enqueue(unit, prefix .. 'ready') end
end

function op.send(unit, body, once, expiry, delay)
  if once ~= '' and not call('SET', key('once', unit .. '\0' .. once), '1', 'NX', 'PX', expiry) then return end
  if tonumber(delay) <= 0 then return deliver(unit, body) end
  -- The serial number keeps equal timers apart, and those that are due together in order.
  schedule('timers', delay, string.format('%016d ', call('INCR', prefix .. 'serial')) .. unit .. '\0' .. body)
end

function op.ack(unit, count)
  call('LTRIM', key('messages', unit), count, -1)
  call('HDEL', key('lease', unit), 'attempt')
end

function op.set(unit, field, value) call('HSET', key('state', unit), field, value) end

function op.delete(unit, field) call('HDEL', key('state', unit), field) end

function op.index(unit, mailbox)
  if call('EXISTS', key('state', unit)) == 1 then
    call('ZADD', prefix .. 'mailboxes', 0, mailbox)
  else
    call('ZREM', prefix .. 'mailboxes', mailbox)
  end
end

-- Tables and indexes, which all mailboxes share.

function op.put(name, field, value) call('HSET', name, field, value) end

function op.add(name, field, amount)
  if call('HINCRBY', name, field, amount) == 0 then call('HDEL', name, field) end
end

function op.unlist(index, member) call('ZREM', index, member) end

function op.list(index, member, at) call('ZADD', index, at, member) end

-- Jobs. A job's messages are its body and then its signals, and its state is its checkpoints.

function op.job(unit, stream, body, after, to, began, ended)
  if is_active(unit) then return end
  if after then call('HSET', key('lease', unit), 'delay_after', after, 'delay_to', to, 'delay_began', began, 'delay_ended', ended) end
  call('RPUSH', key('messages', unit), body)
  enqueue(unit, stream)
end

function op.signal(unit, body)
  if call('RPUSHX', key('messages', unit), body) > 0 then wake(unit) end
end

-- move puts a job on another stream: at once if it waits, and otherwise for its next attempt.
function op.move(unit, stream)
  if not is_active(unit) then return end
  call('HSET', key('lease', unit), 'moved', stream)
  local entry, holder = unpack(call('HMGET', key('lease', unit), 'entry', 'holder'))
  if entry and not holder then enqueue(unit, dequeue(unit)) end
end

function op.finish(unit)
  dequeue(unit)
  end_delay(unit)
  call('DEL', key('lease', unit), key('messages', unit), key('state', unit))
end

-- Shared lanes.

-- held_entries returns the entries that workers have read from a stream, as a set, and their number.
local function held_entries(stream)
  local held, count = {}, redis.pcall('XPENDING', stream, group)[1] or 0 -- No worker may have joined yet.
  for _, pending in ipairs(count > 0 and call('XPENDING', stream, group, '-', '+', count) or {}) do held[pending[1]] = true end
  return held, count
end

-- pick reads one entry: the oldest of the owner with the fewest workers. Among equals, that is the
-- owner who has waited longest since it last had one. It returns the entry and its unit, or nothing.
function op.pick(stream)
  local held, workers, firsts, seen = held_entries(stream), {}, {}, {}
  for _, entry in ipairs(call('XRANGE', stream, '-', '+')) do
    local id, unit = entry[1], entry[2][2]
    local owner = owner_of(unit)
    workers[owner] = workers[owner] or 0
    if not held[id] then
      if not seen[owner] then table.insert(firsts, {id = id, unit = unit, owner = owner}) end
      seen[owner] = true
    elseif call('HEXISTS', key('lease', unit), 'idle') == 0 then
      workers[owner] = workers[owner] + 1
    end
  end
  local best
  for _, job in ipairs(firsts) do
    job.workers = workers[job.owner]
    job.since = math.max(job.id:match('%d+') * 1000, call('HGET', served_key(stream), job.owner) or 0)
    if not best or job.workers < best.workers or job.workers == best.workers and job.since < best.since then best = job end
  end
  if not best then return {} end
  if is_current(best.unit, best.id) then call('HSET', key('lease', best.unit), 'picked', 1) end
  op.join(stream)
  call('XCLAIM', stream, group, group, 0, best.id, 'FORCE', 'JUSTID')
  return {best.id, best.unit}
end

function op.release_worker(unit) call('HSET', key('lease', unit), 'idle', 1) end

function op.regain_worker(unit)
  call('HDEL', key('lease', unit), 'idle')
  end_delay(unit)
end

function op.join(stream)
  redis.pcall('XGROUP', 'CREATE', stream, group, 0, 'MKSTREAM') -- It may exist already.
end

-- Time.

-- reclaim requeues the units whose workers have been silent for a whole lease time.
function op.reclaim(lease_time, deadline)
  if now() > tonumber(deadline) then return end
  for _, stream in ipairs(call('SMEMBERS', prefix .. 'streams')) do
    for _, pending in ipairs(redis.pcall('XPENDING', stream, group, 'IDLE', lease_time, '-', '+', 500)) do
      local entry = pending[1]
      local found = call('XRANGE', stream, entry, entry)[1]
      if found then op.requeue(found[2][2], entry) end
      drop(stream, entry)
    end
  end
end

-- tick acts on what is due, and returns the time and how long until more is due, at most wait.
function op.tick(wait)
  local time = now()
  local function each_due(set, act)
    for _, member in ipairs(call('ZRANGEBYSCORE', prefix .. set, '-inf', time, 'LIMIT', 0, 500)) do
      act(member)
      call('ZREM', prefix .. set, member)
    end
    local due = call('ZRANGE', prefix .. set, 0, 0, 'WITHSCORES')[2]
    if due then wait = math.min(wait, math.max(0, due - time)) end
  end
  each_due('timers', function(timer) deliver(timer:match('^%d+ (%Z*)%z(.*)')) end)
  each_due('retries', function(unit) enqueue(unit, call('HGET', key('lease', unit), 'stream')) end)
  each_due('delays', begin_delay)
  return {time, tonumber(wait)}
end

-- stats counts timers and retries, and gives a row for each stream.
function op.stats()
  local reply = {call('ZCARD', prefix .. 'timers'), call('ZCARD', prefix .. 'retries')}
  for _, stream in ipairs(call('SMEMBERS', prefix .. 'streams')) do
    local held, count = held_entries(stream)
    local waited = 0
    for _, entry in ipairs(call('XRANGE', stream, '-', '+', 'COUNT', count + 1)) do
      if not held[entry[1]] then waited = math.max(waited, now() - entry[1]:match('%d+')) end
    end
    table.insert(reply, {stream, call('XLEN', stream) - count, waited, count})
  end
  return reply
end

-- Logs.

-- segment returns the number of a log's next segment.
function op.segment(folder, log) return call('HINCRBY', key('logs', folder), log, 1) end

-- flush extends a live segment and returns the length of its head, from which the writer goes on.
function op.flush(segment, offset, head, omitted, tail)
  call('ZADD', prefix .. 'live', now(), segment)
  local length = call('STRLEN', key('head', segment))
  if length ~= tonumber(offset) then return length end
  call('HSET', key('tail', segment), 'omitted', omitted, 'text', tail)
  return call('APPEND', key('head', segment), head)
end

function op.archived(segment)
  call('DEL', key('head', segment), key('tail', segment))
  call('ZREM', prefix .. 'live', segment)
end

function op.abandoned(silence)
  return call('ZRANGEBYSCORE', prefix .. 'live', '-inf', now() - silence, 'LIMIT', 0, 4)
end

-- forget removes the logs of a folder.
function op.forget(folder)
  local counts = call('HGETALL', key('logs', folder))
  for i = 1, #counts, 2 do
    for n = 1, counts[i + 1] do op.archived(folder .. counts[i] .. '/' .. n) end
  end
  call('DEL', key('logs', folder))
end

local i = 2
while i <= #ARGV do
  local last = i + 1 + ARGV[i + 1]
  local reply = op[ARGV[i]](unpack(ARGV, i + 2, last))
  if reply then return reply end
  i = last + 1
end
return 'done'
