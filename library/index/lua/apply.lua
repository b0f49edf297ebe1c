#!lua
-- Applies one journal entry to both sides of the index and to all that stands beside them.
-- ARGV: the stamp before the entry, its stamp, its revision, the entry as JSON (see writes.py)
-- Returns 1, or 0 with nothing changed when the index does not stand at the entry before.
-- An entry need not fit what is there: expected.py has the rules, and verify_index holds this script to them.
if not stands_at(ARGV[1]) then return 0 end
local entry = cjson.decode(ARGV[4])

-- Scripts do not roll back. If this one stops halfway, the stamp matches no history and a rebuild follows.
redis.call('HSET', key.state, 'stamp', 'interrupted')

local NONE = {}
local tags = entry.tags

local function set_bits(bitmap, ids, bit)
  for i = #(ids or NONE), 1, -1 do redis.call('SETBIT', bitmap, ids[i], bit) end
end

local function number_of(tag)
  local number = redis.call('HGET', key.numbers, tag.identity)
  if not number then
    number = redis.call('HINCRBY', key.state, 'last_number', 1)
    redis.call('HSET', key.numbers, tag.identity, number)
    redis.call('HSET', key.numbered, number, tag.identity)
    redis.call('HSET', key.spellings, tag.identity, tag.spelling)
    redis.call('ZADD', key.by_name, 0, tag.label)
  end
  return number
end

local by_packed_number = {}
for _, tag in ipairs(tags) do
  tag.number, tag.gain = number_of(tag), 0
  tag.packed = struct.pack('<I4', tag.number)
  by_packed_number[tag.packed] = tag
end

-- The entry may not name every tag of a book that it deletes. Lua cannot make a label, so it looks that up.
local function tag_numbered(packed)
  if not by_packed_number[packed] then
    local tag = {packed = packed, number = struct.unpack('<I4', packed), gain = 0}
    tag.identity = redis.call('HGET', key.numbered, tag.number)
    local score = -redis.call('ZSCORE', key.counts, tag.identity)
    for _, label in ipairs(redis.call('ZRANGE', key.by_use, score, score, 'BYSCORE')) do
      if label:sub(-#tag.identity - 1) == '\0' .. tag.identity then tag.label = label end
    end
    tags[#tags + 1], by_packed_number[packed] = tag, tag
  end
  return by_packed_number[packed]
end

-- Changes the book's side, and notes on each tag what really changed.
local function update_book(book)
  local set, field = key.book:format(book.id), struct.pack('<I4', book.id)
  local old = redis.call('HGET', key.packed, field) or ''
  if old ~= '' and redis.call('EXISTS', set) == 0 then expect_no_tags(book.id) end
  local numbers, has, added = {}, {}, {}
  for i = 1, #old, 4 do
    numbers[#numbers + 1] = old:sub(i, i + 3)
    has[numbers[#numbers]] = true
  end

  local function note(tag, action, gain)
    local books = tag[action] or {}
    books[#books + 1] = book.id
    tag[action], tag.gain, has[tag.packed] = books, tag.gain + gain, gain > 0
    if gain > 0 then numbers[#numbers + 1] = tag.packed end
  end
  local function remove(tag)
    if has[tag.packed] and redis.call('SREM', set, tag.identity) == 1 then note(tag, 'remove', -1) end
  end
  local function disinherit(tag)
    if has[tag.packed] and redis.call('SISMEMBER', set, tag.identity) == 0 then note(tag, 'disinherit', -1) end
  end

  if book.deleted then
    for _, packed in ipairs(numbers) do
      remove(tag_numbered(packed))
      disinherit(tag_numbered(packed))
    end
  else
    for _, place in ipairs(book.remove or NONE) do remove(tags[place]) end
    for _, place in ipairs(book.disinherit or NONE) do disinherit(tags[place]) end
    for _, place in ipairs(book.add or NONE) do
      local tag = tags[place]
      disinherit(tag)
      if not has[tag.packed] then
        note(tag, 'add', 1)
        added[#added + 1] = tag.identity
      end
    end
    if #added > 0 then redis.call('SADD', set, unpack(added)) end
    for _, place in ipairs(book.inherit or NONE) do
      if not has[tags[place].packed] then note(tags[place], 'inherit', 1) end
    end
  end

  local new = {}
  for _, packed in ipairs(numbers) do
    if has[packed] then new[#new + 1], has[packed] = packed, false end
  end
  new = table.concat(new)
  if new == '' then redis.call('HDEL', key.packed, field) else redis.call('HSET', key.packed, field, new) end
  local is_untagged = not book.deleted and #added == 0 and redis.call('EXISTS', set) == 0
  redis.call('SETBIT', key.untagged, book.id, is_untagged and '1' or '0')
  if book.created or book.deleted then redis.call('SETBIT', key.books, book.id, book.deleted and '0' or '1') end
end

local function forget(tag)
  redis.call('HDEL', key.numbers, tag.identity)
  redis.call('HDEL', key.numbered, tag.number)
  redis.call('HDEL', key.spellings, tag.identity)
  redis.call('ZREM', key.counts, tag.identity)
  redis.call('ZREM', key.by_name, tag.label)
  redis.call('ZREM', key.by_use, tag.label)
end

-- Returns how many books have the tag only through one nested under it.
local function update_inherited(tag)
  local bitmap = key.inherited:format(tag.identity)
  set_bits(bitmap, tag.disinherit, '0')
  set_bits(bitmap, tag.inherit, '1')
  local count = redis.call('BITCOUNT', bitmap)
  if count == 0 and tag.disinherit then redis.call('DEL', bitmap) end
  return count
end

-- A tag with inherited books always has a bitmap, since its set does not hold them.
local function update_bitmap(tag, count, inherited)
  local bitmap = key.bitmap:format(tag.identity)
  if redis.call('EXISTS', bitmap) == 0 then
    if count < entry.bitmap_from and inherited == 0 then return end
    redis.call('BITOP', 'OR', bitmap, key.inherited:format(tag.identity))
    set_bits(bitmap, redis.call('SMEMBERS', key.tag:format(tag.identity)), '1')
  elseif count < entry.bitmap_from / 2 and inherited == 0 then
    redis.call('DEL', bitmap)
  else
    set_bits(bitmap, tag.remove, '0')
    set_bits(bitmap, tag.disinherit, '0')
    set_bits(bitmap, tag.add, '1')
    set_bits(bitmap, tag.inherit, '1')
  end
end

local function update_tag(tag)
  local set = key.tag:format(tag.identity)
  if tag.remove then redis.call('SREM', set, unpack(tag.remove)) end
  if tag.add then redis.call('SADD', set, unpack(tag.add)) end
  local inherited = update_inherited(tag)
  local count = tonumber(redis.call('ZINCRBY', key.counts, tag.gain, tag.identity))
  expect_whole(redis.call('SCARD', set) + inherited == count, set)
  update_bitmap(tag, count, inherited)
  if count == 0 then forget(tag) else redis.call('ZADD', key.by_use, -count, tag.label) end
end

-- Takes books out of one of a reader's statuses, or puts them in.
local function update_status(status)
  local set, bitmap = key.status:format(status.name), key.status_bitmap:format(status.name)
  expect_status(status.name)
  if status.remove and redis.call('SREM', set, unpack(status.remove)) > 0 then set_bits(bitmap, status.remove, '0') end
  if status.add then redis.call('SADD', set, unpack(status.add)) end
  set_bits(bitmap, status.add, '1')
  local count = redis.call('SCARD', set)
  if count > 0 then return redis.call('HSET', key.status_counts, status.name, count) end
  redis.call('HDEL', key.status_counts, status.name)
  redis.call('DEL', bitmap)
end

for _, status in ipairs(entry.statuses) do update_status(status) end
for _, book in ipairs(entry.books) do
  if book.created or redis.call('GETBIT', key.books, book.id) == 1 then update_book(book) end
end
for _, tag in ipairs(tags) do update_tag(tag) end
for _, tag in ipairs(entry.respell) do
  if redis.call('HEXISTS', key.spellings, tag[1]) == 1 then redis.call('HSET', key.spellings, tag[1], tag[2]) end
end
redis.call('HSET', key.state, 'stamp', ARGV[2], 'revision', ARGV[3], 'fixed_keys', fixed_keys())
-- An ACL user may have no channels. Live pages then find the change in the journal.
redis.pcall('PUBLISH', key.announcements, ARGV[3])
return 1
