#!lua flags=no-writes
-- Finds the tags whose names differ from a text only by accents.
-- ARGV: stamp, the text without accents
-- Returns their labels.
expect_stamp(ARGV[1])
return redis.call('ZRANGE', key.by_name, '[' .. ARGV[2] .. '\0', '(' .. ARGV[2] .. '\1', 'BYLEX')
