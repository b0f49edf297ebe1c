#!lua flags=no-writes
-- Lists a reader's own tags.
-- ARGV: stamp, the reader
-- Returns a line for each: its identity, its spelling and its number of books, joined by tabs.
expect_stamp(ARGV[1])
expect_reader(ARGV[2])
local counts, lines = redis.call('HGETALL', key.own_counts:format(ARGV[2])), {}
for i = 1, #counts, 2 do
  local spelling = redis.call('HGET', key.own_spellings:format(ARGV[2]), counts[i])
  lines[#lines + 1] = counts[i] .. '\t' .. spelling .. '\t' .. counts[i + 1]
end
return table.concat(lines, '\n')
