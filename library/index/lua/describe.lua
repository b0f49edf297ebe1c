#!lua flags=no-writes
-- Looks up how some tags are spelled and how many books each has.
-- ARGV: stamp, identities...
-- Returns {spellings, counts}, with nil for a tag that no book has.
expect_stamp(ARGV[1])
return {redis.call('HMGET', key.spellings, unpack(ARGV, 2)), redis.call('ZMSCORE', key.counts, unpack(ARGV, 2))}
