"""Bytes to rows and back. Nothing here loads a model.

``reading.open_reviews`` is the way in. It takes these steps:

1. ``streams`` unpacks a file and decodes its text.
2. ``formats`` turns that into tables of named cells.
3. ``finding`` tells by their content which cells are the header, the reviews, dates and stars.
4. ``reviews`` gives the rows one at a time, and says what was read.

``writing`` is the way out.
"""
