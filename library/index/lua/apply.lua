#!lua
-- Applies one journal entry to both sides of the index and to all that stands beside them.
-- ARGV: the stamp before the entry, its stamp, its revision, the entry as JSON (see writes.py)
-- Returns 1, or 0 with nothing changed when the index does not stand at the entry before.
if redis.call('HGET', key.state, 'stamp') ~= ARGV[1] then return 0 end
local entry = cjson.decode(ARGV[4])

-- Scripts do not roll back. If this one stops halfway, the stamp matches no history and a rebuild follows.
redis.call('HSET', key.state, 'stamp', 'interrupted')

local NONE = {}

local function set_bits(bitmap, ids, bit)
  for i = #(ids or NONE), 1, -1 do redis.call('SETBIT', bitmap, ids[i], bit) end
end

local function update_set(set, change)
  if change.remove then redis.call('SREM', set, unpack(change.remove)) end
  if change.add then redis.call('SADD', set, unpack(change.add)) end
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

local function forget(tag, number)
  redis.call('HDEL', key.numbers, tag.identity)
  redis.call('HDEL', key.numbered, number)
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
    set_bits(bitmap, redis.call('SMEMBERS', key.tag:format(tag.identity)), '1')
  elseif count < entry.bitmap_from / 2 and inherited == 0 then
    return redis.call('DEL', bitmap)
  else
    set_bits(bitmap, tag.remove, '0')
    set_bits(bitmap, tag.disinherit, '0')
    set_bits(bitmap, tag.add, '1')
  end
  set_bits(bitmap, tag.inherit, '1')
end

local packed_numbers = {}
for _, tag in ipairs(entry.tags) do
  local set, number = key.tag:format(tag.identity), number_of(tag)
  packed_numbers[tag.identity] = struct.pack('<I4', number)
  update_set(set, tag)
  local inherited = update_inherited(tag)
  local count = redis.call('SCARD', set) + inherited
  update_bitmap(tag, count, inherited)
  if count == 0 then
    forget(tag, number)
  else
    redis.call('ZADD', key.counts, count, tag.identity)
    redis.call('ZADD', key.by_use, -count, tag.label)
  end
end

local function repacked(old, book)
  local dropped, new = {}, {}
  for _, identity in ipairs(book.remove or NONE) do dropped[packed_numbers[identity]] = true end
  for _, identity in ipairs(book.disinherit or NONE) do dropped[packed_numbers[identity]] = true end
  for i = 1, #old, 4 do
    if not dropped[old:sub(i, i + 3)] then new[#new + 1] = old:sub(i, i + 3) end
  end
  for _, identity in ipairs(book.add or NONE) do new[#new + 1] = packed_numbers[identity] end
  for _, identity in ipairs(book.inherit or NONE) do new[#new + 1] = packed_numbers[identity] end
  return table.concat(new)
end

for _, book in ipairs(entry.books) do
  update_set(key.book:format(book.id), book)
  local field = struct.pack('<I4', book.id)
  local old = redis.call('HGET', key.packed, field) or ''
  local new = repacked(old, book)
  if new == '' then redis.call('HDEL', key.packed, field) else redis.call('HSET', key.packed, field, new) end
  if old == '' or new == '' then redis.call('SETBIT', key.untagged, book.id, new == '' and '1' or '0') end
end

for _, tag in ipairs(entry.respell) do
  if redis.call('HEXISTS', key.spellings, tag[1]) == 1 then redis.call('HSET', key.spellings, tag[1], tag[2]) end
end
set_bits(key.books, entry.created, '1')
set_bits(key.books, entry.deleted, '0')
set_bits(key.untagged, entry.deleted, '0')
redis.call('HSET', key.state, 'stamp', ARGV[2], 'revision', ARGV[3])
redis.call('PUBLISH', key.announcements, ARGV[3])
return 1
