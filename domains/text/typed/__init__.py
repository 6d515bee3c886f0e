"""Numbers and dates that are typed as such. Inside a program they are plain texts."""
