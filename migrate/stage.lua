-- Moves every key of format 1 to the staging prefix, and changes the format in the same atomic step.
-- It returns 0 if another replica has done so already.
local old_format, old_prefix, staged_format, staged_prefix = unpack(ARGV)
if redis.call('GET', KEYS[1]) ~= old_format then return 0 end

local keys, cursor = {}, '0'
repeat
  local page = redis.call('SCAN', cursor, 'MATCH', old_prefix .. '*', 'COUNT', 1000)
  for _, key in ipairs(page[2]) do keys[key] = true end
  cursor = page[1]
until cursor == '0'

-- A full Redis refuses a script only at its first write, so nothing can fail after this one.
redis.call('SET', KEYS[1], staged_format)
for key in pairs(keys) do redis.call('RENAME', key, staged_prefix .. key:sub(#old_prefix + 1)) end

-- An older replica that was cut off, and comes back, finds these keys of the wrong type. So it
-- can lease nothing, fire no timer, and neither write nor delete a log.
for _, name in ipairs({'streams', 'timers', 'logs', 'live'}) do
  redis.call('SET', old_prefix .. name, 'This store was upgraded. This key stops an older Sluice from working in it.')
end
return 1
