#!lua flags=no-writes
-- ARGV: stamp, 'books' or 'untagged'
-- Returns that bitmap.
expect_stamp(ARGV[1])
return redis.call('GET', key[ARGV[2]]) or ''
