"""The systems that PRAG is compared with (§6.2), each behind the interface in `base.py`."""
