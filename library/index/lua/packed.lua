#!lua flags=no-writes
-- The tag numbers of some books.
-- ARGV: stamp, book ids as JSON strings
-- Returns them run together, 4 bytes a number.
expect_stamp(ARGV[1])
local packed = redis.call('HMGET', key.packed, unpack(cjson.decode(ARGV[2])))
for i = 1, #packed do packed[i] = packed[i] or '' end
return table.concat(packed)
