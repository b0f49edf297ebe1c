#!lua flags=allow-oom
-- Adds up the page views and readers of some days.
-- ARGV: days...
-- Returns for those days together {cache hits, cache misses, other views, distinct signed-in readers}.
local totals, bitmaps, everyone = {0, 0, 0}, {}, scratch('readers')
for i, day in ipairs(ARGV) do
  for kind, count in ipairs(redis.call('HMGET', key.views:format(day), 'hit', 'miss', 'uncached')) do
    totals[kind] = totals[kind] + (count or 0)
  end
  bitmaps[i] = key.readers:format(day)
end
redis.call('BITOP', 'OR', everyone, unpack(bitmaps))
totals[4] = redis.call('BITCOUNT', everyone)
redis.call('DEL', everyone)
return totals
