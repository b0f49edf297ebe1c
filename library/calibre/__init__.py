"""Staying in step with a Calibre library, both ways. Start at `sync.Sync`.

Taking Calibre's changes, or *following* it, is an import. `client` talks to the Content server, `contents` makes a
`BookFile` of its answers, and `libraries` checks a server or a folder for changes. The import's stored rows then say
what Calibre holds.

Sending reads those rows the other way: `outgoing` finds what differs from the tags here, and `writing` applies that to
what a book has in Calibre just then. The tags are noted before they are written, so the next import knows them for our
own, even after a kill. `choices` has what administrators decide, `schedule` starts the job, and `views` is the page.
"""
