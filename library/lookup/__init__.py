"""Filling in books' empty fields from Open Library, and adding books by ISBN, barcode or title.

Start with `job.look_up`. This is how a look-up runs:

1. `views.start` shows what will be sent. Once the person agrees, `job.start` queues a background job for the books.
   The `look_up` command runs the same function in its own process.
2. `job.look_up` takes the books 50 at a time, and makes a *question* of each: its ISBN, title and authors.
3. `batch_search.BatchSearch` searches for them by ISBN, and then for the rest by title and author. A further request
   gets the page counts of the editions found by ISBN. It waits for a slot from `rate_limits` before each request,
   and retries after a temporary failure.
4. In `open_library`, `endpoints` builds each request, `client` sends it, `works` parses the reply, and `matching`
   decides which work in it is the book. That gives the book's *answer*: values for its fields.
5. `filling.fill` saves the values whose fields are empty and were not cleared by hand. All batches join one change,
   so one undo takes the whole look-up back. It also stores a `LookUp` row, so that later look-ups can skip the
   book. They do not if asked to repeat it, if its ISBN, title or authors have changed, or if this one was undone.
6. The job's checkpoint commits with each batch, so after a crash it carries on from there. `views.show` displays its
   `filling.Tally`, and can stop it or `job.resume` it.

A look-up saves only the name of a cover: `covers` fetches the picture when a page first shows it.
`adding` is the page that adds books. It searches while the person waits, and starts a job only for a long list.
"""
