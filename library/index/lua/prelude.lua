-- Put before every script, after the `key` table and `FORMAT` of keys.py.

-- A lost key looks like an empty one, so each is checked against a key beside it. The caller then starts a rebuild.
local function expect_intact(is_intact, name)
  if not is_intact then error(redis.error_reply('DAMAGED ' .. name)) end
end

-- How many of the keys with fixed names exist. The state keeps how many should.
local function fixed_keys()
  return redis.call('EXISTS', key.owner, key.books, key.untagged, key.counts, key.spellings, key.by_name, key.by_use,
    key.packed, key.numbers, key.numbered, key.own_readers)
end

local function is_at_stamp(stamp)
  local state = redis.call('HMGET', key.state, 'stamp', 'fixed_keys', 'format')
  if state[1] ~= stamp or state[3] ~= FORMAT then return false end
  expect_intact(tonumber(state[2]) == fixed_keys(), 'one of its lists')
  return true
end

-- Reads name the stamp that they expect, so that all the reads behind one page see one revision.
local function expect_stamp(stamp)
  if not is_at_stamp(stamp) then error(redis.error_reply('STALE the index has moved')) end
end

-- For a book that has no set. An id from a request may lie outside any bitmap.
local function expect_no_tags(book)
  if tonumber(book) < 0 or tonumber(book) >= 2 ^ 32 then return end
  expect_intact(redis.call('GETBIT', key.books, book) == redis.call('GETBIT', key.untagged, book), key.book:format(book))
end

-- The tag's set and that many inherited books must add up to its count.
local function expect_count(identity, inherited)
  local set, count = key.tag:format(identity), redis.call('ZSCORE', key.counts, identity) or 0
  expect_intact(redis.call('SCARD', set) + inherited == tonumber(count), set)
end

-- Each of a reader's hashes must agree with how many statuses and private tags they use.
local function expect_reader(reader)
  local count = tonumber(redis.call('HGET', key.own_readers, reader) or 0)
  expect_intact(redis.call('HLEN', key.own_counts:format(reader)) == count
    and redis.call('HLEN', key.own_spellings:format(reader)) == count
    and redis.call('EXISTS', key.own_on:format(reader)) == math.min(count, 1), key.own_on:format(reader))
end

-- Returns how many books have one of a reader's own tags, then its set and its bitmap.
local function expect_own(reader, identity)
  local name = reader .. ':' .. identity
  local set, count = key.own:format(name), tonumber(redis.call('HGET', key.own_counts:format(reader), identity) or 0)
  expect_intact(redis.call('SCARD', set) == count, set)
  return count, set, key.own_bitmap:format(name)
end

local function count_inherited(identity)
  return redis.call('BITCOUNT', key.inherited:format(identity))
end

-- Lets a read use scratch keys without sending them to replicas.
local function scratch(name)
  redis.set_repl(redis.REPL_NONE)
  return key.scratch:format(name)
end
