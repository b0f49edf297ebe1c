#!lua flags=no-writes
-- Finds the most used tags whose names start with a text.
-- ARGV: stamp, the text without accents, how many such names to look at, how many to return
-- Returns their identities, the most used first.
expect_stamp(ARGV[1])
local labels = redis.call('ZRANGE', key.by_name, '[' .. ARGV[2], '(' .. ARGV[2] .. '\255', 'BYLEX', 'LIMIT', 0, ARGV[3])
if #labels == 0 then return {} end
local scores, places, identities = redis.call('ZMSCORE', key.by_use, unpack(labels)), {}, {}
for place, score in ipairs(scores) do places[place], scores[place] = place, tonumber(score) end
table.sort(places, function(a, b) return scores[a] < scores[b] or scores[a] == scores[b] and a < b end)
for rank = 1, math.min(#places, ARGV[4]) do
  local label = labels[places[rank]]
  identities[rank] = label:sub(label:find('\0', 1, true) + 1)
end
return identities
