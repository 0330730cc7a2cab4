"""`sample` and `calibrate`: having people check a sample of the labels, or of a judge's verdicts."""
