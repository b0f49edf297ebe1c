#!lua flags=no-writes
-- Counts the tags.
-- ARGV: stamp
-- Returns {the number of tags, how many of them have one book}.
expect_stamp(ARGV[1])
return {redis.call('ZCARD', key.counts), redis.call('ZCOUNT', key.counts, 1, 1)}
