#!lua flags=no-writes
-- Reads the numbers that stand for some tags among a book's packed ones.
-- ARGV: stamp, identities...
-- Returns each one's number, or nil if it has none.
expect_stamp(ARGV[1])
return redis.call('HMGET', key.numbers, unpack(ARGV, 2))
