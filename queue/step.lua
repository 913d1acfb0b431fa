-- One atomic step: a list of operations, each given as its name, its number of arguments and
-- those arguments. The first to return something ends the step, and that is the reply.
-- A "unit" is what takes turns: "box:NAME" or "job:ID". docs/storage.md lists the keys.

local prefix = ARGV[1]
local group = 'workers' -- also the only consumer's name: a turn knows its own holder
local call = redis.call
local op = {}

local function key(kind, name) return prefix .. kind .. ':' .. name end

local function now()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function ring(bell) call('PUBLISH', prefix .. 'bells', bell) end

local function later(set, delay, member)
  call('ZADD', prefix .. set, now() + delay, member)
  ring('clock')
end

-- Turns. A unit has one while it waits on its stream, is held, or waits for a retry.

local deliver

-- await_place has a job's delay told, if the job asks for that and gets no place in time.
local function await_place(unit)
  local patience = call('HGET', key('turn', unit), 'patience')
  if patience then later('delays', patience, unit) end
end

local function tell_delay(unit)
  local box, letter, told = unpack(call('HMGET', key('turn', unit), 'box', 'began', 'told'))
  if not box or told then return end
  call('HSET', key('turn', unit), 'told', 1)
  deliver(box, letter)
end

local function end_delay(unit)
  local box, letter = unpack(call('HMGET', key('turn', unit), 'box', 'ended'))
  if not box then return end
  call('ZREM', prefix .. 'delays', unit)
  if call('HDEL', key('turn', unit), 'told') == 1 then deliver(box, letter) end
end

local function line_up(unit, stream)
  stream = call('HGET', key('turn', unit), 'moved') or stream
  local entry = call('XADD', stream, '*', 'unit', unit)
  call('SADD', prefix .. 'streams', stream)
  call('HSET', key('turn', unit), 'stream', stream, 'entry', entry)
  if stream == prefix .. 'ready' then return end
  await_place(unit)
  ring(stream)
end

local function drop(stream, entry)
  call('XACK', stream, group, entry)
  call('XDEL', stream, entry)
end

-- Jobs have the same owner if their ids agree up to the first slash.
local function owner_of(unit) return unit:match('^[^/]*') end

local function served_key(stream) return key('served', stream:sub(#prefix + 1)) end

-- note_served records that an owner has had a place until now, for as long as that can matter.
local function note_served(unit, stream)
  if call('XLEN', stream) == 0 then return call('DEL', served_key(stream)) end
  local time = call('TIME')
  call('HSET', served_key(stream), owner_of(unit), time[1] * 1000000 + time[2])
end

-- leave takes a unit off its stream, and so fences its holder out.
local function leave(unit)
  local stream, entry = unpack(call('HMGET', key('turn', unit), 'stream', 'entry'))
  drop(stream, entry)
  call('HDEL', key('turn', unit), 'entry', 'holder', 'step', 'aside')
  if call('HDEL', key('turn', unit), 'picked') == 1 then note_served(unit, stream) end
  return stream
end

local function has_turn(unit) return call('EXISTS', key('turn', unit)) == 1 end

local function is_current(unit, entry) return call('HGET', key('turn', unit), 'entry') == entry end

local function holds(unit, holder) return call('HGET', key('turn', unit), 'holder') == holder end

function op.take(unit, stream, entry, holder, batch)
  if not is_current(unit, entry) then
    drop(stream, entry)
    return 'fenced'
  end
  call('HSET', key('turn', unit), 'holder', holder)
  end_delay(unit)
  return {
    call('HINCRBY', key('turn', unit), 'attempt', 1),
    call('LRANGE', key('mail', unit), 0, batch - 1),
    call('HGETALL', key('state', unit)),
  }
end

-- pass puts back a turn that was read but not taken.
function op.pass(unit, entry)
  if is_current(unit, entry) then line_up(unit, leave(unit)) end
end

-- fence lets only the holder go on, and only once for each numbered step. A gap in the numbers
-- means that Redis lost a step in a fail-over, so that what the holder knows is not what is stored.
function op.fence(unit, holder, step)
  if not holds(unit, holder) then return 'fenced' end
  local ahead = step - (call('HGET', key('turn', unit), 'step') or 0)
  if ahead < 1 then return 'repeated' end
  if ahead > 1 then return 'fenced' end
  call('HSET', key('turn', unit), 'step', step)
end

function op.beat(unit, holder)
  if not holds(unit, holder) then return 'fenced' end
  local stream, entry = unpack(call('HMGET', key('turn', unit), 'stream', 'entry'))
  call('XCLAIM', stream, group, group, 0, entry, 'JUSTID')
end

-- excuse stops the attempts so far from counting, except that the next is not the first.
function op.excuse(unit) call('HSET', key('turn', unit), 'attempt', 1) end

-- release ends a turn, and gives the unit another after the delay if it has mail left.
function op.release(unit, delay)
  local stream = leave(unit)
  if call('EXISTS', key('mail', unit)) == 0 then
    call('DEL', key('turn', unit))
  elseif tonumber(delay) > 0 then
    later('retries', delay, unit)
  else
    line_up(unit, stream)
  end
end

-- Boxes.

-- A box that had mail has a turn already.
function deliver(unit, body)
  if call('RPUSH', key('mail', unit), body) == 1 and not has_turn(unit) then line_up(unit, prefix .. 'ready') end
end

function op.letter(unit, body, once, memory, delay)
  if once ~= '' and not call('SET', key('once', unit .. '\0' .. once), '1', 'NX', 'PX', memory) then return end
  if tonumber(delay) <= 0 then return deliver(unit, body) end
  -- The serial number keeps equal letters apart, and those that are due together in order.
  later('timers', delay, string.format('%016d', call('INCR', prefix .. 'serial')) .. cmsgpack.pack(unit, body))
end

function op.ack(unit, count)
  call('LTRIM', key('mail', unit), count, -1)
  call('HDEL', key('turn', unit), 'attempt')
end

function op.set(unit, field, value) call('HSET', key('state', unit), field, value) end

function op.delete(unit, field) call('HDEL', key('state', unit), field) end

function op.clear(unit) call('DEL', key('state', unit)) end

function op.index(unit, box)
  if call('EXISTS', key('state', unit)) == 1 then
    call('ZADD', prefix .. 'boxes', 0, box)
  else
    call('ZREM', prefix .. 'boxes', box)
  end
end

-- Jobs. A job's mail is its body and then its signals; its state is its notes.

function op.job(unit, stream, body, patience, box, began, ended)
  if has_turn(unit) then return end
  if patience then call('HSET', key('turn', unit), 'patience', patience, 'box', box, 'began', began, 'ended', ended) end
  call('RPUSH', key('mail', unit), body)
  line_up(unit, stream)
end

function op.signal(unit, body)
  if call('RPUSHX', key('mail', unit), body) > 0 then ring(unit) end
end

-- move puts a job on another stream: at once if it waits, and otherwise for its next attempt.
function op.move(unit, stream)
  if not has_turn(unit) then return end
  call('HSET', key('turn', unit), 'moved', stream)
  local entry, holder = unpack(call('HMGET', key('turn', unit), 'entry', 'holder'))
  if entry and not holder then line_up(unit, leave(unit)) end
end

function op.finish(unit)
  leave(unit)
  end_delay(unit)
  call('DEL', key('turn', unit), key('mail', unit), key('state', unit))
end

-- Places.

-- held_entries returns the entries that workers have read from a stream, as a set, and their number.
local function held_entries(stream)
  local held, count = {}, redis.pcall('XPENDING', stream, group)[1] or 0 -- No worker may have joined yet.
  for _, pending in ipairs(count > 0 and call('XPENDING', stream, group, '-', '+', count) or {}) do held[pending[1]] = true end
  return held, count
end

-- pick reads one entry: the oldest of the owner with the fewest places. Among equals, that is the
-- owner who has waited longest since it last had one. It returns the entry and its unit, or nothing.
function op.pick(stream)
  local held, places, firsts, seen = held_entries(stream), {}, {}, {}
  for _, entry in ipairs(call('XRANGE', stream, '-', '+')) do
    local id, unit = entry[1], entry[2][2]
    local owner = owner_of(unit)
    places[owner] = places[owner] or 0
    if not held[id] then
      if not seen[owner] then table.insert(firsts, {id = id, unit = unit, owner = owner}) end
      seen[owner] = true
    elseif call('HEXISTS', key('turn', unit), 'aside') == 0 then
      places[owner] = places[owner] + 1
    end
  end
  local best
  for _, job in ipairs(firsts) do
    job.places = places[job.owner]
    job.since = math.max(job.id:match('%d+') * 1000, call('HGET', served_key(stream), job.owner) or 0)
    if not best or job.places < best.places or job.places == best.places and job.since < best.since then best = job end
  end
  if not best then return {} end
  if is_current(best.unit, best.id) then call('HSET', key('turn', best.unit), 'picked', 1) end
  op.join(stream)
  call('XCLAIM', stream, group, group, 0, best.id, 'FORCE', 'JUSTID')
  return {best.id, best.unit}
end

function op.step_aside(unit) call('HSET', key('turn', unit), 'aside', 1) end

op.await_place = await_place

function op.step_back(unit)
  call('HDEL', key('turn', unit), 'aside')
  end_delay(unit)
end

-- Time.

function op.join(stream)
  redis.pcall('XGROUP', 'CREATE', stream, group, 0, 'MKSTREAM') -- It may exist already.
end

-- rescue lines up again the units whose workers have been silent for a whole lease.
function op.rescue(lease, deadline)
  if now() > tonumber(deadline) then return end
  for _, stream in ipairs(call('SMEMBERS', prefix .. 'streams')) do
    for _, pending in ipairs(redis.pcall('XPENDING', stream, group, 'IDLE', lease, '-', '+', 500)) do
      local entry = pending[1]
      local found = call('XRANGE', stream, entry, entry)[1]
      if found then op.pass(found[2][2], entry) end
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
  each_due('timers', function(member) deliver(cmsgpack.unpack(member:sub(17))) end)
  each_due('retries', function(unit) line_up(unit, call('HGET', key('turn', unit), 'stream')) end)
  each_due('delays', tell_delay)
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
function op.segment(log)
  call('ZADD', prefix .. 'logs', 0, log .. '/')
  return call('INCR', key('log', log))
end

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

-- forget removes some of the logs that begin with start, and returns how many.
function op.forget(start)
  local found = call('ZRANGEBYLEX', prefix .. 'logs', '[' .. start, '(' .. start .. '\255', 'LIMIT', 0, 100)
  for _, folder in ipairs(found) do
    local counter = key('log', folder:sub(1, -2))
    for n = 1, call('GET', counter) or 0 do op.archived(folder .. n) end
    call('DEL', counter)
    call('ZREM', prefix .. 'logs', folder)
  end
  return #found
end

local i = 2
while i <= #ARGV do
  local last = i + 1 + ARGV[i + 1]
  local reply = op[ARGV[i]](unpack(ARGV, i + 2, last))
  if reply then return reply end
  i = last + 1
end
return 'done'
