"""What `datasets` and Croissant read of a release.

The release's format fixes these bytes, and `verify` holds every release to them. So a change here
is a new format, and the older ones must keep their own bytes.
"""
