"""Background work, such as an import. The `Job` table is the queue.

Start at `queue`, which starts and stops jobs. `worker` runs them, and `runs` has what a job's own function uses.
"""
