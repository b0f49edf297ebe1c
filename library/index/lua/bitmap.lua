#!lua flags=no-writes
-- Reads one of the bitmaps of books.
-- ARGV: stamp, 'books', 'untagged', or 'inherited' with an identity
-- Returns that bitmap.
expect_stamp(ARGV[1])
if ARGV[3] then expect_count(ARGV[3], count_inherited(ARGV[3])) end
return redis.call('GET', key[ARGV[2]]:format(ARGV[3])) or ''
