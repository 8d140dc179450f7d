"""The largest inputs that are accepted. Each is well above what real corpora need."""

from accentor_collect.errors import InputError

MEGABYTE = 1_000_000

FILE_BYTES = 1000 * MEGABYTE  # on disk, or unpacked
ZIP_BYTES = 4000 * MEGABYTE  # all files of one zip, unpacked
ZIP_RATIO = 200  # for a file that unpacks to more than ZIP_RATIO_FROM_BYTES
ZIP_RATIO_FROM_BYTES = 50 * MEGABYTE
NESTING = 254
TURNS = 2000
UTTERANCE_CHARACTERS = 50_000
NAME_CHARACTERS = 200  # of a dialogue id, a corpus or a split


def check_size(size: int, source: object, limit: int = FILE_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"{source} holds {size / MEGABYTE:,.0f} MB, over the limit of "
            f"{limit // MEGABYTE:,} MB. Split it into smaller files."
        )


def too_deep(source: object) -> InputError:
    return InputError(f"{source} is nested deeper than the limit of {NESTING} levels.")
