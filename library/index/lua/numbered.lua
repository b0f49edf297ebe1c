#!lua flags=no-writes
-- Turns tag numbers back into tags.
-- ARGV: stamp, tag numbers...
-- Returns their spellings, one a line.
expect_stamp(ARGV[1])
local identities = redis.call('HMGET', key.numbered, unpack(ARGV, 2))
return table.concat(redis.call('HMGET', key.spellings, unpack(identities)), '\n')
