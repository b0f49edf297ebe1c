#!lua flags=allow-oom
-- Marks the index as this catalogue's and as needing to be cleared.
-- ARGV: the stamp that the caller saw ('' for none), the catalogue's token
-- Does nothing if someone else has got there first.
if (redis.call('HGET', key.state, 'stamp') or '') ~= ARGV[1] then return end
redis.call('DEL', key.state)
redis.call('SET', key.owner, ARGV[2])
redis.call('HSET', key.state, 'catalogue', ARGV[2], 'format', FORMAT, 'stamp', 'clearing', 'revision', 0, 'cursor', 0)
