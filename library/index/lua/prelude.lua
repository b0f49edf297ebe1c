-- Put before every script, after the `key` table of keys.py.

-- Reads name the stamp that they expect, so that all the reads behind one page see one revision.
local function expect_stamp(stamp)
  if redis.call('HGET', key.state, 'stamp') ~= stamp then
    error(redis.error_reply('STALE the index has moved'))
  end
end

-- Lets a read use scratch keys without sending them to replicas.
local function scratch(name)
  redis.set_repl(redis.REPL_NONE)
  return key.scratch:format(name)
end
