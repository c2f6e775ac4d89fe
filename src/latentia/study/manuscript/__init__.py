"""The manuscript: what every analysis's paper shares, and how one is put together."""
