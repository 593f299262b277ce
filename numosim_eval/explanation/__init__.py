"""Why the numbers are what they are: alerts and misses, the groups that hold them, and single cases."""
