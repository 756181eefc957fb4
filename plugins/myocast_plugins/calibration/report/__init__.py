"""The sections and figures of calibration reports."""
