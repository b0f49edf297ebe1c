#!lua flags=no-writes
-- Compares the tags of some books, with SINTER and SUNION.
-- ARGV: stamp, book ids...
-- Returns {the identities that all the books have, those that any has}.
expect_stamp(ARGV[1])
local sets = {}
for i = 2, #ARGV do
  sets[i - 1] = key.book:format(ARGV[i])
  if redis.call('EXISTS', sets[i - 1]) == 0 then expect_no_tags(ARGV[i]) end
end
return {redis.call('SINTER', unpack(sets)), redis.call('SUNION', unpack(sets))}
