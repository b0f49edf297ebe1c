#!lua flags=no-writes
-- Reads the tags of some books.
-- ARGV: stamp, book ids...
-- Returns one line a book, with its tags' identities joined by tabs. A book holds at most 1,000 tags.
expect_stamp(ARGV[1])
local lines = {}
for i = 2, #ARGV do
  lines[i - 1] = table.concat(redis.call('SMEMBERS', key.book:format(ARGV[i])), '\t')
  if lines[i - 1] == '' then expect_no_tags(ARGV[i]) end
end
return table.concat(lines, '\n')
