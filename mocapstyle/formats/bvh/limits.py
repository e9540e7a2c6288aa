"""What the reader refuses, all set well above real use."""

MAX_FILE_BYTES = 16 * 2**30
MAX_HEADER_BYTES = 2 * 2**20
MAX_LINE_BYTES = 2**20
MAX_JOINTS = 2000
MAX_DEPTH = 200
MAX_SECONDS = 4 * 3600
MIN_FPS = 0.5
MAX_FPS = 2000
MAX_VALUES = 200_000_000  # held in memory at once, after thinning
MAX_MAGNITUDE = 1e9  # of any one number
