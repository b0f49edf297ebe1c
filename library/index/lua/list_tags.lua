#!lua flags=no-writes
-- Searches one range of a tag list.
-- ARGV: stamp, 'by_name' or 'by_use', first rank, last rank, the text to look for, matches to skip, to return
-- Returns {the list's length, the matches in this range, the identities asked for}.
expect_stamp(ARGV[1])
local list, skip, take = key[ARGV[2]], tonumber(ARGV[6]), tonumber(ARGV[7])
local matches, identities = 0, {}
for _, label in ipairs(redis.call('ZRANGE', list, ARGV[3], ARGV[4])) do
  if label:find(ARGV[5], 1, true) then
    matches = matches + 1
    if matches > skip and #identities < take then
      identities[#identities + 1] = label:sub(label:find('\0', 1, true) + 1)
    end
  end
end
return {redis.call('ZCARD', list), matches, identities}
