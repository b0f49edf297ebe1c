#!lua flags=no-writes
-- Looks up how some tags are spelled.
-- ARGV: stamp, identities...
-- Returns the spellings, with nil for a tag that no book has.
expect_stamp(ARGV[1])
return redis.call('HMGET', key.spellings, unpack(ARGV, 2))
