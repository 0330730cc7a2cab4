"""`advance`: a benchmark's rounds run from a schedule, with no state but what is published."""
