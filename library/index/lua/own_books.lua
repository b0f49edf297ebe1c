#!lua flags=no-writes
-- Reads the books of some of a reader's own tags.
-- ARGV: stamp, the reader, identities...
-- Returns for each tag, as match.lua does, {its ids joined by spaces, its bitmap}, of which one is nil.
expect_stamp(ARGV[1])
expect_reader(ARGV[2])
local answers = {}
for i = 3, #ARGV do
  local _, set, bitmap = expect_own(ARGV[2], ARGV[i])
  local bits = redis.call('GET', bitmap)
  answers[i - 2] = {not bits and table.concat(redis.call('SMEMBERS', set), ' '), bits}
end
return answers
