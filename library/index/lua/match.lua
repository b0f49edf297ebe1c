#!lua flags=allow-oom
-- The books that have all, or any, of some tags, or those of each tag.
-- ARGV: stamp, 'AND', 'OR' or 'EACH', identities...
-- Returns a list with one answer, or for 'EACH' one for each tag. An answer is {the ids from the small tags' sets, joined
-- by spaces, the bitmap from the large tags}. Either part is nil if no tag is of that size.
expect_stamp(ARGV[1])

local function match(operator, first, last)
  local sets, bitmaps = {}, {}
  for i = first, last do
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
    ids = table.concat(redis.call(operator == 'AND' and 'SINTER' or 'SUNION', unpack(sets)), ' ')
  end
  if #bitmaps == 1 then
    bits = redis.call('GET', bitmaps[1])
  elseif #bitmaps > 1 then
    local result = scratch('result')
    redis.call('BITOP', operator, result, unpack(bitmaps))
    bits = redis.call('GETDEL', result)
  end
  return {ids, bits}
end

if ARGV[2] ~= 'EACH' then return {match(ARGV[2], 3, #ARGV)} end
local answers = {}
for i = 3, #ARGV do answers[i - 2] = match('AND', i, i) end
return answers
