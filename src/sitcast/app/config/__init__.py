"""The config file, and each site's and source's share of it."""
