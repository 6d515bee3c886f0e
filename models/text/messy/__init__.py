"""Generators of jobs on long columns like those of real exports, where a few rows are unusual."""

from synthmill.models.text.jobs.job import JobMaker
from synthmill.models.text.messy import computed, exceptions, formats, reshaping

# These jobs need only the text of a row, and the formats of dates and numbers.
RESHAPING: dict[JobMaker, int] = {
    reshaping.rearranging: 50,
    reshaping.rewriting: 11,
    reshaping.merging: 5,
    reshaping.listing: 4,
    reshaping.recoding: 3,
    formats.dating: 14,
    formats.numbering: 11,
    formats.expanding: 2,
}
# These jobs need arithmetic or knowledge. The text language has most of it, but not all.
COMPUTED: dict[JobMaker, int] = {
    computed.combining: 20,
    computed.converting: 13,
    computed.dividing: 4,
    computed.banding: 16,
    computed.tagging: 5,
    computed.fitting: 5,
    computed.spanning: 13,
    computed.shifting: 14,
    computed.measuring: 14,
    computed.renumbering: 12,
    computed.knowing: 9,
}
# In these jobs a rare row looks nearly like the others, but means something else.
EXCEPTIONS: dict[JobMaker, int] = {
    exceptions.measuring: 3,
    exceptions.logging: 1,
    exceptions.cleaning: 3,
}
