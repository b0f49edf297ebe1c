"""Every Redis key name of the index. The Lua scripts get this table as `key`."""

LAYOUT = {
    # The core: sets, with %s for a book's id or a tag's identity.
    "book": "book:%s:tags",
    "tag": "tag:%s",
    "counts": "booktags:index:counts",  # sorted set: identity -> number of books
    "spellings": "booktags:index:spellings",  # hash: identity -> spelling
    "state": "booktags:index:state",  # hash: catalogue, format, revision, stamp and counters
    "owner": "booktags:index:owner",  # the catalogue again, so that the keys are known as ours if the state is lost
    # Tag lists. Members are labels, "name without accents\0identity".
    "by_name": "booktags:index:by-name",  # sorted set, every score 0
    "by_use": "booktags:index:by-use",  # sorted set, scored by minus the count so that ties run A to Z
    # Bitmaps, one bit a book id.
    "books": "booktags:index:books",
    "untagged": "booktags:index:untagged",
    "bitmap": "booktags:index:bitmap:%s",  # for much-used tags and parents, inherited books included
    "inherited": "booktags:index:inherited:%s",  # books that have the tag only through one nested under it
    # Packed tags: a hash of book id -> its tags' numbers, 4 bytes each, and the numbers both ways.
    "packed": "booktags:index:packed",
    "numbers": "booktags:index:numbers",
    "numbered": "booktags:index:numbered",
    # A reader's own tags, which are statuses and private tags. These two take "<reader>:<identity>".
    "own": "booktags:index:own:%s",  # set of books
    "own_bitmap": "booktags:index:own-bitmap:%s",  # for much-used ones
    # These three are hashes, and take the reader.
    "own_counts": "booktags:index:own-counts:%s",  # identity -> number of books
    "own_spellings": "booktags:index:own-spellings:%s",  # identity -> spelling
    "own_on": "booktags:index:own-on:%s",  # book id -> its identities, each followed by a tab
    "own_readers": "booktags:index:own-readers",  # hash: reader -> number of own tags
    # Beside the index, so that a rebuild leaves them: a pub/sub channel, and a hash and a bitmap for each day.
    "announcements": "booktags:changes",
    "views": "booktags:usage:views:%s",
    "readers": "booktags:usage:readers:%s",
    # Exist only while one script runs.
    "scratch": "booktags:index:scratch:%s",
}

# Raise this when a migration rewrites the journal but keeps its stamps: an index of another format is rebuilt.
FORMAT = "4"
STATE = LAYOUT["state"]
# What a rebuild deletes, and what must not be there before Booktags takes a Redis database.
PATTERNS = (LAYOUT["book"] % "*", LAYOUT["tag"] % "*", "booktags:index:*")
