#!lua flags=no-writes
-- A random book of one tag.
-- ARGV: stamp, identity, a book to avoid unless it is the only one, and the reader if the tag is their own
-- Returns its id, or nil when the tag has none.
expect_stamp(ARGV[1])
local set = ARGV[4] and select(2, expect_own(ARGV[4], ARGV[2])) or key.tag:format(ARGV[2])
local pick = redis.call('SRANDMEMBER', set)
if not pick then expect_count(ARGV[2], count_inherited(ARGV[2])) end
while pick == ARGV[3] and redis.call('SCARD', set) > 1 do
  pick = redis.call('SRANDMEMBER', set)
end
return pick
