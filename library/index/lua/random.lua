#!lua flags=no-writes
-- A random book of one tag.
-- ARGV: stamp, identity, a book to avoid unless it is the only one
-- Returns its id, or nil when the tag has none.
expect_stamp(ARGV[1])
local set = key.tag:format(ARGV[2])
local pick = redis.call('SRANDMEMBER', set)
if not pick then expect_count(ARGV[2], count_inherited(ARGV[2])) end
while pick == ARGV[3] and redis.call('SCARD', set) > 1 do
  pick = redis.call('SRANDMEMBER', set)
end
return pick
