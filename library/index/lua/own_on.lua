#!lua flags=no-writes
-- Reads a reader's own tags on some books.
-- ARGV: stamp, the reader, book ids...
-- Returns for each book its identities, each followed by a tab, or nil if it has none.
expect_stamp(ARGV[1])
expect_reader(ARGV[2])
return redis.call('HMGET', key.own_on:format(ARGV[2]), unpack(ARGV, 3))
