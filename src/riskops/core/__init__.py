"""What every other package needs: errors, settings, durations and checked expressions."""
