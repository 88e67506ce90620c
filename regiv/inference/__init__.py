"""From a fitted object to bands and intervals, under independent, clustered or serially dependent rows."""
