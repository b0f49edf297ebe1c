#!lua flags=allow-oom
-- One step of the search for the tags most common among some books, on bitmaps from the most used tag down.
-- ARGV: stamp, the books as a bitmap, how many tags are wanted, the most tags worth visiting in all,
--       the books' share of the catalogue, the rank to start at, the rank to pause at, the best counts so far...
-- Returns {0 once settled or else the rank to go on from, {count, number, spelling} of each candidate in this step},
-- or nil if bitmaps cannot settle it cheaply.
expect_stamp(ARGV[1])
local wanted, budget, share, start = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local LARGEST_GROUP = 16 -- BITOP goes byte by byte for more keys.
local books, overlap = scratch('books'), scratch('overlap')
local found, best = {}, {}
for i = 8, #ARGV do best[i - 7] = tonumber(ARGV[i]) end

local function visit(identity)
  local bitmap = key.bitmap:format(identity)
  redis.call('BITOP', 'AND', overlap, books, bitmap)
  local count = redis.call('BITCOUNT', overlap)
  if count == 0 then return redis.call('EXISTS', bitmap) == 1 end
  if count >= (best[wanted] or 1) then
    local number = tonumber(redis.call('HGET', key.numbers, identity))
    found[#found + 1] = {count, number, redis.call('HGET', key.spellings, identity)}
    local place = math.min(#best, wanted) + 1
    while place > 1 and best[place - 1] < count do place = place - 1 end
    table.insert(best, place, count)
  end
  return true
end

-- Tags that have too few of the books even together are ruled out by one count.
local function visit_group(identities)
  if #identities > 2 then
    local bitmaps = {}
    for i, identity in ipairs(identities) do bitmaps[i] = key.bitmap:format(identity) end
    if redis.call('EXISTS', unpack(bitmaps)) < #bitmaps then return false end
    redis.call('BITOP', 'OR', overlap, unpack(bitmaps))
    redis.call('BITOP', 'AND', overlap, books, overlap)
    if redis.call('BITCOUNT', overlap) < best[wanted] then return true end
  end
  for _, identity in ipairs(identities) do
    if not visit(identity) then return false end
  end
  return true
end

-- Every tag with at least as many books as the last place must be visited.
local function is_hopeless(last_place, limit)
  return redis.call('ZCOUNT', key.counts, last_place, '+inf') > limit
end

local function search()
  local first = start
  repeat
    local tags = redis.call('ZRANGE', key.counts, first, first + wanted - 1, 'REV', 'WITHSCORES')
    local i = 1
    while i < #tags do
      -- No tag from here on has enough books in all to reach the last place.
      if tonumber(tags[i + 1]) < (best[wanted] or 1) then return 0 end
      -- As many tags as would, if independent of the books, stay well under the last place together.
      local size = math.min(0.6 * (best[wanted] or 0) / (share * tags[i + 1]), LARGEST_GROUP)
      local group = {}
      repeat
        group[#group + 1], i = tags[i], i + 2
      until #group + 1 > size or i > #tags or tonumber(tags[i + 1]) < best[wanted]
      if not visit_group(group) then return false end
    end
    if #tags < 2 * wanted then return 0 end
    if first > 0 and is_hopeless(best[wanted] or 1, budget) then return false end
    first = first + wanted
  until first >= tonumber(ARGV[7])
  return first
end

-- Were tags independent, the last place would be that tag's total times the books' share. As they are not, allow more.
local last = redis.call('ZRANGE', key.counts, wanted - 1, wanted - 1, 'REV', 'WITHSCORES')
if is_hopeless((last[2] or 0) * share, 2 * budget) then return false end

redis.call('SET', books, ARGV[2])
local next_rank = search()
redis.call('DEL', books, overlap)
return next_rank and {next_rank, found}
