#!lua flags=allow-oom
-- One bounded step of deleting the index's keys; any process may take the next one.
-- ARGV: the keys' patterns, in Lua's syntax
-- The index is at revision 0 once a whole pass has found nothing.
local state = redis.call('HMGET', key.state, 'stamp', 'cursor', 'found', 'catalogue')
if state[1] ~= 'clearing' then return end

local page, found = redis.call('SCAN', state[2], 'COUNT', 1000), state[3]
local ours = {}
for _, name in ipairs(page[2]) do
  for _, pattern in ipairs(ARGV) do
    if name ~= key.state and name ~= key.owner and name:find(pattern) then
      ours[#ours + 1], found = name, true
      break
    end
  end
end
if ours[1] then redis.call('UNLINK', unpack(ours)) end

if page[1] ~= '0' then
  redis.call('HSET', key.state, 'cursor', page[1])
  if found then redis.call('HSET', key.state, 'found', 1) end
elseif found then
  redis.call('HSET', key.state, 'cursor', 0)
  redis.call('HDEL', key.state, 'found')
else
  redis.call('HSET', key.state, 'stamp', state[4], 'fixed_keys', fixed_keys())
  redis.call('HDEL', key.state, 'cursor')
end
