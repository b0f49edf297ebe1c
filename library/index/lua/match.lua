#!lua flags=allow-oom
-- The books that have all, or any, of some tags.
-- ARGV: stamp, 'AND' or 'OR', identities...
-- Returns the answer in two parts, each nil when no tag belongs to it:
--   the ids from the small tags' sets, joined by spaces; the bitmap from the large tags.
expect_stamp(ARGV[1])
local sets, bitmaps = {}, {}
for i = 3, #ARGV do
  local bitmap = key.bitmap:format(ARGV[i])
  if redis.call('EXISTS', bitmap) == 1 then
    bitmaps[#bitmaps + 1] = bitmap
  else
    expect_count(ARGV[i], 0)
    sets[#sets + 1] = key.tag:format(ARGV[i])
  end
end

local ids, bits = false, false
if #sets > 0 then
  ids = table.concat(redis.call(ARGV[2] == 'AND' and 'SINTER' or 'SUNION', unpack(sets)), ' ')
end
if #bitmaps == 1 then
  bits = redis.call('GET', bitmaps[1])
elseif #bitmaps > 1 then
  local result = scratch('result')
  redis.call('BITOP', ARGV[2], result, unpack(bitmaps))
  bits = redis.call('GETDEL', result)
end
return {ids, bits}
