"""What one request, and one worker, may be asked to hold."""

MAX_BYTES = 32 << 20
MAX_ROWS = 10_000
MAX_REQUESTS = 1024
MAX_LONG_REQUESTS = 128
MAX_BYTES_HELD = 4 * MAX_BYTES
BODY_SECONDS = 60
REPLY_SECONDS = 2 * BODY_SECONDS
"""BentoML's `traffic.timeout`, which cannot be turned off. It includes the time for the body."""
