#!lua flags=no-writes
-- Tells which of some books have each of a reader's statuses.
-- ARGV: stamp, the reader, the five statuses, book ids...
-- Returns for each status a list with 1 for each book that has it, which is empty if no book at all does.
expect_stamp(ARGV[1])
local found = {}
for i = 1, 5 do
  local name = ARGV[2] .. ':' .. ARGV[2 + i]
  found[i] = expect_status(name) > 0 and redis.call('SMISMEMBER', key.status:format(name), unpack(ARGV, 8)) or {}
end
return found
