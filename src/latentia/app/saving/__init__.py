"""Projects as files, and the other files that the page opens: study files and zipped results."""
