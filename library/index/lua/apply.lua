#!lua
-- Applies one journal entry to the books' sets and the tags' sets, and to the counts, lists and bitmaps.
-- ARGV: the stamp before the entry, its stamp, its revision, the entry as JSON (see writes.py)
-- Returns 1, or 0 with nothing changed when the index is not at the entry before.
-- An entry may add a tag that is there already, and the like: expected.py has the rules, which verify_index checks.
-- The helpers come first. The steps are at the end: load tags and books, change them in memory, save both.
if not is_at_stamp(ARGV[1]) then return 0 end
local entry = cjson.decode(ARGV[4])

-- Scripts do not roll back. If this one stops halfway, the stamp matches no history and a rebuild follows.
redis.call('HSET', key.state, 'stamp', 'interrupted')

local call, format, find, sub, pack = redis.call, string.format, string.find, string.sub, struct.pack
local NONE, MOST_ARGUMENTS = {}, 4000

-- Calls a command with a list of any length. The items of its replies go into `found`, if that is given.
local function call_with(command, name, list, found)
  for first = 1, #list, MOST_ARGUMENTS do
    local last = first + MOST_ARGUMENTS - 1
    local reply = call(command, name, unpack(list, first, last < #list and last or #list))
    for i = 1, found and #reply or 0 do found[first + i - 1] = reply[i] end
  end
  return found
end

-- A call costs more than its work, so writes to the keys that all books or tags share wait for the end.
local waiting = {HSET = {}, HDEL = {}, ZADD = {}, ZREM = {}}
local function later(command, name, first, second)
  local list = waiting[command][name] or {}
  local length = #list
  waiting[command][name], list[length + 1], list[length + 2] = list, first, second
end

local function set_bits(bitmap, ids, bit)
  for i = #(ids or NONE), 1, -1 do call('SETBIT', bitmap, ids[i], bit) end
end

-- The tags. `count` and `inherited` are as they were before; a tag without a count is new.
local tags, by_packed_number = {}, {}
local last_number = tonumber(call('HGET', key.state, 'last_number') or 0)

local function load_tag(identity, label, number, count)
  if not number then last_number = last_number + 1 end
  local tag = {identity = identity, label = label, set = format(key.tag, identity), count = tonumber(count),
    packed = pack('<I4', number or last_number), inherited = 0, gain = 0}
  if call('SCARD', tag.set) ~= (tag.count or 0) then
    tag.inherited = count_inherited(identity)
    expect_count(identity, tag.inherited)
  end
  tags[#tags + 1], by_packed_number[tag.packed] = tag, tag
  return tag
end

-- The entry may not name every tag of a book that it deletes. Lua cannot make a label, so it looks that up.
local function load_unnamed_tag(packed)
  local number = struct.unpack('<I4', packed)
  local identity = call('HGET', key.numbered, number)
  local count = call('ZSCORE', key.counts, identity)
  for _, label in ipairs(call('ZRANGE', key.by_use, -count, -count, 'BYSCORE')) do
    if sub(label, -#identity - 1) == '\0' .. identity then return load_tag(identity, label, number, count) end
  end
end

-- Records on the tag that a book really gained or lost it, for save_tag.
local function note(tag, action, id, gain)
  local ids = tag[action]
  if ids then ids[#ids + 1] = id else tag[action] = {id} end
  tag.gain = tag.gain + gain
end

-- The tag's position among the book's packed numbers, if the book has or inherits it.
local function place_of(tag, book)
  local place = 0
  repeat place = find(book.packed, tag.packed, place + 1, true) until not place or place % 4 == 1
  return place
end

local function is_inherited(tag, id)
  return tag.inherited > 0 and call('GETBIT', format(key.inherited, tag.identity), id) == 1
end

local function lose(tag, id, action)
  if action == 'disinherit' then call('SETBIT', format(key.inherited, tag.identity), id, '0') end
  note(tag, action, id, -1)
end

local function take(tag, book, action)
  local place = place_of(tag, book)
  if not place or is_inherited(tag, book.id) ~= (action == 'disinherit') then return end
  lose(tag, book.id, action)
  book.packed = sub(book.packed, 1, place - 1) .. sub(book.packed, place + 4)
  if action == 'remove' then call('SREM', book.set, tag.identity) end
end

local function give(tag, book, action)
  if action == 'add' and tag.inherited > 0 then take(tag, book, 'disinherit') end
  if place_of(tag, book) then return end
  note(tag, action, book.id, 1)
  book.packed = book.packed .. tag.packed
  if action == 'add' then book[#book + 1] = tag.identity end
end

-- The books that exist after the entry, by id. Each also lists the identities that its set is to gain.
local books = {}

local function load_book(number, packed)
  local id = format('%d', number)
  local book = {id = id, set = format(key.book, id), packed = packed or '', was_tagged = false}
  if packed then
    book.was_tagged = call('EXISTS', book.set) == 1
    if not book.was_tagged then expect_no_tags(id) end
  end
  if packed or call('GETBIT', key.books, id) == 1 then books[number] = book end
end

local function save_book(book, field)
  if book[1] then call('SADD', book.set, unpack(book)) end
  if book.packed == '' then later('HDEL', key.packed, field) else later('HSET', key.packed, field, book.packed) end
  local is_tagged = book[1] ~= nil or call('EXISTS', book.set) == 1
  if not (is_tagged and book.was_tagged) then call('SETBIT', key.untagged, book.id, is_tagged and '0' or '1') end
end

local function delete_book(id, field, packed)
  for place = 1, #packed, 4 do
    local number = sub(packed, place, place + 3)
    local tag = by_packed_number[number] or load_unnamed_tag(number)
    lose(tag, id, is_inherited(tag, id) and 'disinherit' or 'remove')
  end
  later('HDEL', key.packed, field)
  call('SETBIT', key.books, id, '0')
  if call('DEL', format(key.book, id)) == 0 then call('SETBIT', key.untagged, id, '0') end
end

-- A tag with inherited books always has a bitmap, since its set does not hold them.
local function save_bitmaps(tag, count)
  local bitmap, inherited_bitmap = format(key.bitmap, tag.identity), format(key.inherited, tag.identity)
  local inherited = tag.inherited + #(tag.inherit or NONE) - #(tag.disinherit or NONE)
  set_bits(inherited_bitmap, tag.inherit, '1')
  if inherited == 0 and tag.disinherit then call('DEL', inherited_bitmap) end
  if call('EXISTS', bitmap) == 0 then
    if count < entry.bitmap_from and inherited == 0 then return end
    call('BITOP', 'OR', bitmap, inherited_bitmap)
    set_bits(bitmap, call('SMEMBERS', tag.set), '1')
  elseif count < entry.bitmap_from / 2 and inherited == 0 then
    call('DEL', bitmap)
  else
    set_bits(bitmap, tag.remove, '0')
    set_bits(bitmap, tag.disinherit, '0')
    set_bits(bitmap, tag.add, '1')
    set_bits(bitmap, tag.inherit, '1')
  end
end

local function remember(tag, spelling)
  local number = format('%d', (struct.unpack('<I4', tag.packed)))
  later('HSET', key.numbers, tag.identity, number)
  later('HSET', key.numbered, number, tag.identity)
  later('HSET', key.spellings, tag.identity, spelling)
  later('ZADD', key.by_name, '0', tag.label)
end

local function forget(tag)
  later('HDEL', key.numbers, tag.identity)
  later('HDEL', key.numbered, (struct.unpack('<I4', tag.packed)))
  later('HDEL', key.spellings, tag.identity)
  later('ZREM', key.counts, tag.identity)
  later('ZREM', key.by_name, tag.label)
  later('ZREM', key.by_use, tag.label)
end

local function save_tag(tag, spelling)
  if tag.remove then call_with('SREM', tag.set, tag.remove) end
  if tag.add then call_with('SADD', tag.set, tag.add) end
  local before = tag.count or 0
  local count = before + tag.gain
  local is_small = before < entry.no_bitmap_under and count < entry.bitmap_from
  if not is_small or tag.inherited > 0 or tag.inherit then save_bitmaps(tag, count) end
  if count == before then return end
  if count == 0 then return forget(tag) end
  if before == 0 then remember(tag, spelling) end
  later('ZADD', key.counts, format('%d', count), tag.identity)
  later('ZADD', key.by_use, format('%d', -count), tag.label)
end

-- Notes in a reader's hash that books gain or lose one of their own tags. Returns those for which that is a change.
local function change_own_on(own, ids, is_adding)
  local hash, item, changed, kept, emptied = format(key.own_on, own.reader), own.identity .. '\t', {}, {}, {}
  for i, held in ipairs(call_with('HMGET', hash, ids, {})) do
    held = held or ''
    local place = find('\t' .. held, '\t' .. item, 1, true)
    if is_adding == not place then
      held = is_adding and held .. item or sub(held, 1, place - 1) .. sub(held, place + #item)
      changed[#changed + 1] = ids[i]
      if held == '' then emptied[#emptied + 1] = ids[i] else kept[#kept + 1], kept[#kept + 2] = ids[i], held end
    end
  end
  call_with('HSET', hash, kept)
  call_with('HDEL', hash, emptied)
  return changed
end

-- Takes one of a reader's own tags, a status or a private one, off some books, and puts it on others.
local function update_own(own)
  expect_reader(own.reader)
  local before, set, bitmap = expect_own(own.reader, own.identity)
  if before == 0 and not own.add then return end
  local removed, added = change_own_on(own, own.remove or NONE, false), change_own_on(own, own.add or NONE, true)
  call_with('SREM', set, removed)
  call_with('SADD', set, added)
  local count, has_bitmap = before + #added - #removed, call('EXISTS', bitmap) == 1
  if count < entry.bitmap_from / 2 then
    call('DEL', bitmap)
  elseif has_bitmap then
    set_bits(bitmap, removed, '0')
    set_bits(bitmap, added, '1')
  elseif count >= entry.bitmap_from then
    set_bits(bitmap, call('SMEMBERS', set), '1')
  end
  local counts, spellings = format(key.own_counts, own.reader), format(key.own_spellings, own.reader)
  if count == 0 then
    call('HDEL', counts, own.identity)
    call('HDEL', spellings, own.identity)
  else
    call('HSET', counts, own.identity, count)
    if own.add then call('HSET', spellings, own.identity, own.spelling) end
  end
  local left = call('HLEN', counts)
  if left > 0 then call('HSET', key.own_readers, own.reader, left) else call('HDEL', key.own_readers, own.reader) end
end

-- Returns these books' fields in the hash of packed numbers, and what it holds for each.
local function packed_numbers(ids)
  local fields = {}
  for i, id in ipairs(ids) do fields[i] = pack('<I4', id) end
  return fields, call_with('HMGET', key.packed, fields, {})
end

-- The steps.
for _, own in ipairs(entry.own) do update_own(own) end
local numbers = call_with('HMGET', key.numbers, entry.identities, {})
local counts = call_with('ZMSCORE', key.counts, entry.identities, {})
for i, identity in ipairs(entry.identities) do load_tag(identity, entry.labels[i], numbers[i], counts[i]) end

local fields, packed = packed_numbers(entry.deleted)
for i, id in ipairs(entry.deleted) do delete_book(id, fields[i], packed[i] or '') end
set_bits(key.books, entry.created, '1')
fields, packed = packed_numbers(entry.books)
for i, number in ipairs(entry.books) do load_book(number, packed[i]) end
for _, action in ipairs({'remove', 'disinherit', 'add', 'inherit'}) do
  local change, tag = (action == 'add' or action == 'inherit') and give or take, nil
  for _, number in ipairs(entry[action]) do
    if number < 0 then tag = tags[-number] elseif books[number] then change(tag, books[number], action) end
  end
end
for i, number in ipairs(entry.books) do
  if books[number] then save_book(books[number], fields[i]) end
end
for i, tag in ipairs(tags) do save_tag(tag, entry.spellings[i]) end
for command, lists in pairs(waiting) do
  for name, list in pairs(lists) do call_with(command, name, list) end
end

for _, tag in ipairs(entry.respell) do
  if call('HEXISTS', key.spellings, tag[1]) == 1 then call('HSET', key.spellings, tag[1], tag[2]) end
end
call('HSET', key.state, 'stamp', ARGV[2], 'revision', ARGV[3], 'last_number', last_number, 'fixed_keys', fixed_keys())
-- An ACL user may have no channels. Live pages then find the change in the journal.
redis.pcall('PUBLISH', key.announcements, ARGV[3])
return 1
