#!lua
-- Counts one page view.
-- ARGV: the day, seconds to keep it, 'hit', 'miss' or 'uncached', the reader's account id ('' for none)
local views, readers = key.views:format(ARGV[1]), key.readers:format(ARGV[1])
redis.call('HINCRBY', views, ARGV[3], 1)
redis.call('EXPIRE', views, ARGV[2], 'NX')
if ARGV[4] ~= '' then
  redis.call('SETBIT', readers, ARGV[4], 1)
  redis.call('EXPIRE', readers, ARGV[2], 'NX')
end
