"""Charts about the library and your own reading. Start at `views.show_insights`.

`figures` and `your_reading` do the counting, and `views` turns the counts into `bars`. `activity` is the
administrators' page of edits and visits.
"""
