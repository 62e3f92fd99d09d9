"""What one request, and one worker, may be asked to hold."""

MAX_BYTES = 32 << 20
MAX_ROWS = 10_000
SHORT_BYTES = 1 << 16
MAX_REQUESTS = 1024
"""From one caller. A worker holds twice as many in all."""
MAX_LONG_REQUESTS = 128
"""For one model."""
MAX_BYTES_HELD = 4 * MAX_BYTES
"""One caller may hold half."""
STALLED_SECONDS = 5
"""A model whose threads have all been taken for this long is reported."""
BODY_SECONDS = 60
REPLY_SECONDS = 2 * BODY_SECONDS
"""BentoML's `traffic.timeout`, which cannot be turned off. It includes the time for the body."""
