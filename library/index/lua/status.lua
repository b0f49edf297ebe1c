#!lua flags=no-writes
-- Reads the books that have one status of one reader.
-- ARGV: stamp, '<reader>:<status>', then 'count', 'bitmap', or 'random' with a book to avoid
expect_stamp(ARGV[1])
local set, count = key.status:format(ARGV[2]), expect_status(ARGV[2])
if ARGV[3] == 'count' then return count end
if ARGV[3] == 'bitmap' then return redis.call('GET', key.status_bitmap:format(ARGV[2])) or '' end
local pick = redis.call('SRANDMEMBER', set)
while pick == ARGV[4] and count > 1 do pick = redis.call('SRANDMEMBER', set) end
return pick
