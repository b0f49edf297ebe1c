#!lua flags=no-writes
-- Finds the tags whose names differ from some texts only by accents.
-- ARGV: stamp, the texts without accents...
-- Returns for each text a list of their labels.
expect_stamp(ARGV[1])
local found = {}
for i = 2, #ARGV do
  found[i - 1] = redis.call('ZRANGE', key.by_name, '[' .. ARGV[i] .. '\0', '(' .. ARGV[i] .. '\1', 'BYLEX')
end
return found
