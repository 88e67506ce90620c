"""From a user's file or data frame to a `Sample`."""
